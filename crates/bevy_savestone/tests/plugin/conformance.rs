//! Runs the suite that every engine's adapter must pass, through the plugin's public commands.

use bevy_savestone::savestone::engine::Request;
use bevy_savestone::savestone::testing::{
    TestGame, TestObject, TestPlacements, check_engine, list_test_slots,
};

use crate::harness::*;

#[derive(Component, Clone, Serialize, Deserialize)]
struct Object {
    name: String,
    value: u32,
    #[entities]
    target: Option<Entity>,
}

impl From<TestObject<Entity>> for Object {
    fn from(TestObject { name, value, target }: TestObject<Entity>) -> Self {
        Self { name, value, target }
    }
}

impl TestGame for Game {
    type Entity = Entity;

    fn launch(saves: Saves, placements: TestPlacements) -> Self {
        let build_level = move |current_level: Res<CurrentLevel>, mut commands: Commands| {
            for &(_, key, value) in placements.iter().filter(|(level, ..)| *level == &**current_level) {
                commands.spawn((Placed::new(key), Object { name: key.to_owned(), value, target: None }));
            }
            for slot in list_test_slots(&current_level) {
                commands.place_built(slot);
            }
        };
        Self::with_plugin(SavePlugin::new(move || Ok(saves.clone())).starting_in("town"), |app| {
            app.init_resource::<Score>().save_resource::<Score>("score").save_component::<Object>("objects");
            app.add_systems(BuildLevel, build_level);
        })
    }

    fn run_request(&mut self, request: Request<Entity>) -> Result<(), String> {
        self.run_commands(|commands| match request {
            Request::Save(slot) => commands.save(slot),
            Request::Load(slot) => commands.load(slot),
            Request::Recover(slot) => commands.recover(slot),
            Request::Checkpoint => commands.checkpoint(),
            Request::Rewind => commands.rewind(),
            Request::NewGame => commands.new_game(),
            Request::Travel(level) => commands.travel(level),
            Request::SendToLevel(entity, level) => commands.send_to_level(entity, level),
            Request::SaveLevel(slot) => commands.save_level(slot),
            Request::OpenLevel(level) => commands.open_level(level),
            Request::CloseLevel(level) => commands.close_level(level),
            Request::ResetLevel(level) => commands.reset_level(level),
            Request::SaveTree(root, slot) => commands.save_tree(root, slot),
            Request::SpawnTree(slot) => commands.spawn_tree(slot),
            Request::RestoreTree(slot) => commands.restore_tree(slot),
            request => panic!("this test has no command for {request:?}"),
        });
        self.take_failures().pop().map_or(Ok(()), Err)
    }

    fn spawn_object(&mut self, object: TestObject<Entity>, is_carried: bool) -> Entity {
        let mut entity = self.spawn((Save, Object::from(object)));
        if is_carried {
            entity.insert(Carried);
        }
        entity.id()
    }

    fn set_object(&mut self, entity: Entity, object: TestObject<Entity>) {
        self.entity_mut(entity).insert(Object::from(object));
    }

    fn despawn_object(&mut self, entity: Entity) {
        self.despawn(entity);
    }

    fn list_objects(&mut self) -> Vec<(Entity, TestObject<Entity>)> {
        let mut objects = Vec::new();
        for (entity, object) in self.query::<(Entity, &Object)>().iter(self) {
            let Object { name, value, target } = object.clone();
            objects.push((entity, TestObject { name, value, target }));
        }
        objects
    }

    fn get_score_mut(&mut self) -> &mut u32 {
        &mut self.resource_mut::<Score>().into_inner().0
    }
}

#[test]
fn plugin_passes_the_engine_conformance_suite() {
    check_engine::<Game>();
}
