//! A complete engine that keeps its entities in memory, on the public `savestone::engine` interface alone.
//! A *placed* entity is spawned by its level under a key, and a *carried* one travels with the player.
//! Running this example runs the conformance suite.

use std::collections::BTreeMap;

use savestone::engine::*;
use savestone::testing::{TestGame, TestObject, TestPlacements, check_engine, list_test_slots};
use savestone::{Id, Level, Result, Saves};

/// A serial number, which is never reused.
type Entity = u64;
/// An entity as it is stored: its name, its value, the id of its target, and whether it is carried.
type Row = (String, u32, Option<Id>, bool);

struct Record {
    id: Id,
    key: Option<PlacedKey<Entity>>,
    is_carried: bool,
    object: TestObject<Entity>,
}

#[derive(Default)]
struct Engine {
    records: BTreeMap<Entity, Record>,
    last_entity: Entity,
    new_placed_entities: Vec<Entity>,
    placements: TestPlacements,
    score: u32,
}

enum Chunk {
    Objects(Ids, Vec<Row>),
    Score(u32),
}

struct Decoder;

impl RowDecoder for Decoder {
    type Chunk = Chunk;

    fn decode_chunk(&self, chunk: StoredChunk) -> Result<Option<Chunk>> {
        Ok(match chunk.get_table() {
            "score" => chunk.read_rows()?.pop().map(Chunk::Score),
            _ => Some(Chunk::Objects(chunk.get_ids().clone(), chunk.read_rows()?)),
        })
    }
}

impl Engine {
    fn allocate_entity(&mut self) -> Entity {
        self.last_entity += 1;
        self.last_entity
    }
}

impl EngineAdapter for Engine {
    type Entity = Entity;
    type Decoder = Decoder;

    fn is_alive(&self, entity: Entity) -> bool {
        self.records.contains_key(&entity)
    }
    fn get_saved_id(&self, entity: Entity) -> Option<Id> {
        Some(self.records.get(&entity)?.id)
    }
    fn get_placed_key(&self, entity: Entity) -> Option<PlacedKey<Entity>> {
        self.records.get(&entity)?.key.clone()
    }
    fn set_placed_id(&mut self, entity: Entity, id: Option<Id>) {
        let id = id.expect("no level of this engine uses a key twice");
        self.records.entry(entity).and_modify(|record| record.id = id);
    }
    fn list_saved_entities(&mut self) -> Vec<(Id, Entity)> {
        self.records.iter().map(|(&entity, record)| (record.id, entity)).collect()
    }
    fn list_carried_entities(&mut self) -> Vec<Entity> {
        self.records.iter().filter(|(_, record)| record.is_carried).map(|(&entity, _)| entity).collect()
    }
    fn take_new_placed_entities(&mut self) -> Vec<Entity> {
        std::mem::take(&mut self.new_placed_entities)
    }
    fn build_level(&mut self, name: &str) -> LevelBuild<Entity> {
        let mut entities = Vec::new();
        for &(_, key, value) in self.placements.iter().filter(|(level, ..)| *level == name) {
            let entity = self.allocate_entity();
            let object = TestObject { name: key.into(), value, target: None };
            let record =
                Record { id: Id::spawn(), key: Some(PlacedKey::new(key)), is_carried: false, object };
            self.records.insert(entity, record);
            entities.push(entity);
        }
        self.new_placed_entities.extend(&entities);
        LevelBuild { entities, built_level_slots: list_test_slots(name), progress: None }
    }
    fn capture(
        &mut self,
        scope: CaptureScope<Entity>,
        rows: &mut CapturedRows,
        context: AdapterContext<Entity>,
    ) -> Result<()> {
        for chunk in scope.list_entities(self).chunks(CHUNK_ROWS) {
            let ids = Ids::from(Vec::from_iter(chunk.iter().map(|&(id, _)| id)));
            let mut get_id = |target| {
                self.get_saved_id(target).unwrap_or_else(|| context.references.get_or_assign_id(target))
            };
            let values = Vec::<Row>::from_iter(chunk.iter().map(|(_, entity)| {
                let Record { object, is_carried, .. } = &self.records[entity];
                (object.name.clone(), object.value, object.target.map(&mut get_id), *is_carried)
            }));
            rows.add_chunk(ENTITY_TABLE, &ids, &vec![(); ids.len()])?;
            rows.add_chunk("objects", &ids, &values)?;
        }
        rows.add_global("score", &self.score)
    }
    fn create_decoder(&mut self) -> Decoder {
        Decoder
    }
    fn apply_globals(&mut self, chunks: Vec<Chunk>, _: &GlobalsPlan, _: AdapterContext<Entity>) {
        self.score = if let [Chunk::Score(score)] = chunks[..] { score } else { 0 };
    }
    fn apply_rows(
        &mut self,
        level: &Level,
        chunks: Vec<Chunk>,
        plan: &RestorePlan<Entity>,
        context: AdapterContext<Entity>,
    ) -> EntityIndex<Entity> {
        let index = plan.assign_entities(level, |_| self.allocate_entity());
        let find_entity = |id| plan.find_entity(&index, id);
        for target in self.records.values_mut().filter_map(|record| record.object.target.as_mut()) {
            *target = context.references.get_id(*target).and_then(find_entity).unwrap_or(*target);
        }
        for chunk in chunks {
            let Chunk::Objects(ids, rows) = chunk else { continue };
            for (&id, (name, value, target, is_carried)) in ids.iter().zip(rows) {
                let Some(entity) = index.get_entity(id) else { continue };
                let get_external =
                    |id| context.references.get_or_create_entity(id, || self.allocate_entity());
                let target = target.and_then(find_entity).or_else(|| target.map(get_external));
                let object = TestObject { name, value, target };
                let key = self.get_placed_key(entity);
                self.records.insert(entity, Record { id, key, is_carried, object });
            }
        }
        index
    }
    fn despawn_entities(&mut self, entities: &EntitySet<Entity>, _: AdapterContext<Entity>) {
        self.records.retain(|entity, _| !entities.contains(entity));
    }
}

struct Game {
    engine: Engine,
    session: Session<Entity, Decoder>,
}

impl TestGame for Game {
    type Entity = Entity;

    fn launch(saves: Saves, placements: TestPlacements) -> Self {
        let mut engine = Engine { placements, ..Engine::default() };
        let mut settings = SessionSettings::new(move || Ok(saves.clone()));
        settings.first_level = "town".to_owned();
        let registry = create_registry().engine_table("objects", "Row").engine_global("score", "u32");
        let session = Session::start(&mut engine, registry, settings);
        Self { engine, session }
    }
    fn run_request(&mut self, request: Request<Entity>) -> Result<(), String> {
        self.session.push_request(request);
        // In the phase `Exit`, the session blocks until its background work has finished.
        let events = self.session.update(&mut self.engine, FramePhase::Exit);
        events.iter().find_map(Event::get_error).map_or(Ok(()), |error| Err(error.to_string()))
    }
    fn spawn_object(&mut self, object: TestObject<Entity>, is_carried: bool) -> Entity {
        let entity = self.engine.allocate_entity();
        self.engine.records.insert(entity, Record { id: Id::spawn(), key: None, is_carried, object });
        entity
    }
    fn set_object(&mut self, entity: Entity, object: TestObject<Entity>) {
        self.engine.records.entry(entity).and_modify(|record| record.object = object);
    }
    fn despawn_object(&mut self, entity: Entity) {
        self.engine.records.remove(&entity);
    }
    fn list_objects(&mut self) -> Vec<(Entity, TestObject<Entity>)> {
        self.engine.records.iter().map(|(&entity, record)| (entity, record.object.clone())).collect()
    }
    fn get_score_mut(&mut self) -> &mut u32 {
        &mut self.engine.score
    }
}

#[cfg_attr(test, test)]
fn main() {
    check_engine::<Game>();
}
