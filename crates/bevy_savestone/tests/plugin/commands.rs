//! Tests the save commands, the order in which they run, and their success and failure events.

use std::time::Duration;

use bevy::state::app::StatesPlugin;
use bevy::time::{TimePlugin, TimeUpdateStrategy};
use bevy::window::AppLifecycle;
use bevy_savestone::PlayTime;
use bevy_savestone::savestone::store::{Expected, Store, Write};
use bevy_savestone::savestone::{self, Key, RetentionReason};

use crate::harness::*;

#[derive(Resource, Default)]
struct EventLog(Vec<String>);

fn record_events(app: &mut App) {
    app.init_resource::<EventLog>()
        .add_observer(|event: On<Saved>, mut log: ResMut<EventLog>| {
            log.0.push(format!("saved {}", event.slot))
        })
        .add_observer(|event: On<Restored>, mut log: ResMut<EventLog>| {
            log.0.push(format!("{:?}", event.cause))
        })
        .add_observer(|event: On<Listed>, mut log: ResMut<EventLog>| {
            log.0.push(event.slots.iter().map(|slot| &*slot.name).collect::<Vec<_>>().join(","));
        });
}

#[test]
fn large_world_loads_in_saved_order() {
    let store = MemoryStore::default();
    let mut game = Game::new(&store, |_| {});
    // This many entities make the capture split its work between threads by entity range.
    game.spawn_batch((0..300_000).map(|_| ()));
    game.spawn_batch((0..9000).map(|health| (Save, Health(health))));
    game.spawn_batch((9000..27_000).map(|health| (Save, Health(health), Tag::new(&health.to_string()))));
    game.spawn_batch((27_000..36_000).map(|health| (Save, Health(health), Carried)));
    game.save_slot();

    let mut game = Game::new(&store, |_| {});
    let mut query = game.load_slot().query::<(&Health, Option<&Tag>, Has<Carried>)>();
    let mut rows = Vec::from_iter(query.iter(&game));
    // Bevy visits archetypes in the order of a hash map, so only the order within each one is defined.
    rows.sort_by_key(|&(_, tag, is_carried)| (is_carried, tag.is_some()));
    let rows = Vec::from_iter(rows.into_iter().map(|(health, tag, _)| (health.0, tag.cloned())));
    let mut expected_rows = Vec::new();
    for health in 0..36_000_u32 {
        let has_tag = (9000..27_000).contains(&health);
        let expected_tag = if has_tag { Some(Tag(health.to_string())) } else { None };
        expected_rows.push((health, expected_tag));
    }
    assert!(rows == expected_rows, "the loaded rows differ from the saved rows in value or order");
}

#[test]
fn repeated_loads_restore_entities_and_resources_without_duplicates() {
    let store = MemoryStore::default();
    let mut game = Game::new(&store, |_| {});
    game.spawn_batch((0..20_000).map(|health| (Save, Health(health))));
    game.spawn((Save, Tag::new("both"), Health(7)));
    game.spawn(Save);
    game.spawn(Tag::new("unsaved"));
    game.insert_resource(Score(3));
    game.save_slot();

    let mut game = Game::new(&store, |_| {});
    let stale = game.spawn((Save, Tag::new("stale"))).id();
    game.spawn(Tag::new("camera"));
    game.load_slot().load_slot().load_slot();
    assert!(
        game.query_filtered::<&Health, Without<Tag>>().iter(&game).map(|health| health.0).eq(0..20_000),
        "the loaded entities must be in the saved order"
    );
    assert_eq!(game.get_component("both"), Some(Health(7)));
    assert_eq!(game.format_tags(), "both camera");
    assert_eq!(game.collect_components::<Save>().len(), 20_002);
    assert_eq!(*game.resource::<Score>(), Score(3));
    assert!(game.get_entity(stale).is_err());
}

#[test]
fn commands_run_in_order_and_each_triggers_its_event() {
    let mut game = Game::new(&MemoryStore::default(), record_events);
    game.run_commands(|commands| {
        commands.save("a");
        commands.copy_slot("a", "b");
        commands.load("b");
        commands.rename_slot("a", "c");
        commands.delete_slot("b");
        commands.autosave();
        commands.load_autosave();
        commands.list_slots();
    });
    game.run_until(|world| world.resource::<EventLog>().0.len() >= 9);
    game.run_until_idle();
    let format_load_event = |slot| format!("Load {{ slot: {slot:?}, backup: None }}");
    let expected = [
        "NewGame",
        "saved a",
        "a,b",
        &format_load_event("b"),
        "b,c",
        "c",
        "saved autosave 1",
        &format_load_event("autosave 1"),
        "autosave 1,c",
    ];
    assert_eq!(game.resource::<EventLog>().0, expected);
}

#[test]
fn failed_commands_trigger_failure_events() {
    let mut game = Game::new(&MemoryStore::default(), |_| {});
    let unsaved = game.spawn_empty().id();
    game.run_commands(|commands| commands.save("../x"))
        .load_slot()
        .run_commands(|commands| commands.rewind());
    game.run_commands(|commands| commands.copy_slot("none", "b"))
        .run_commands(|commands| commands.send_to_level(unsaved, "cave"));
    let expected = [
        "save ../x: \"../x\" cannot be",
        "load slot: there is no save",
        "rewind: there is no checkpoint",
        "copy a slot: there is no save",
        "send an entity",
    ];
    let failures = game.take_failures();
    assert_eq!(failures.len(), expected.len(), "{failures:#?}");
    for (failure, expected_prefix) in failures.iter().zip(expected) {
        assert!(failure.starts_with(expected_prefix), "{failure:?} must start with {expected_prefix:?}");
    }

    let file = tempfile::NamedTempFile::new().unwrap();
    let mut game = Game::with_plugin(SavePlugin::in_folder(file.path().join("saves")), |_| {});
    assert!(game.save_slot().take_failures()[0].starts_with("save slot: could not open"));
}

#[test]
fn damaged_file_leaves_world_unchanged_and_can_be_recovered() {
    let store = MemoryStore::default();
    let mut game = Game::new(&store, record_events);
    game.spawn((Save, Tag::new("old")));
    game.save_slot().save_slot();
    let invalid_bytes = ["junk".into()];
    let write = Write::new("slot.save", &invalid_bytes, Expected::Anything);
    _ = bevy::tasks::block_on(store.write(write)).unwrap();
    let new_entity = game.spawn((Save, Tag::new("new"))).id();
    assert!(game.load_slot().take_failures()[0].contains("is damaged"));
    assert_eq!(game.find_entity("new"), new_entity);
    assert_eq!(game.format_tags(), "new old");
    assert_eq!(game.run_commands(|commands| commands.recover("slot")).format_tags(), "old");
    assert!(
        game.resource::<EventLog>()
            .0
            .last()
            .unwrap()
            .contains("backup: Some(BackupInfo { file_name: \"slot.save.1-")
    );
}

#[test]
fn out_of_range_value_leaves_world_unchanged_and_its_file_is_retained() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Small(u8);
    let store = MemoryStore::default();
    let mut game = Game::new(&store, |_| {});
    game.spawn_batch([1, 300].map(|health| (Save, Health(health))));
    game.save_slot();
    let mut game = Game::with_plugin(create_plugin(&store), |app| {
        app.save_component::<Small>("health");
    });
    let entity = game.spawn((Save, Small(9))).id();
    assert_eq!(game.load_slot().take_failures(), ["load slot: main.health[1]: 300 does not fit u8"]);
    assert_eq!(game.get::<Small>(entity).unwrap().0, 9);
    game.save_slot();
    assert!(
        open_saves(&store).list().unwrap()[0]
            .retained_files
            .iter()
            .any(|file| file.reason == RetentionReason::OtherPlaythrough)
    );
}

#[test]
fn no_system_observes_a_partially_loaded_world() {
    let store = MemoryStore::default();
    let mut game = Game::new(&store, |_| {});
    game.spawn_batch((0..30_000).map(|health| (Save, Health(health), Tag::new("x"))));
    game.insert_resource(Score(30_000));
    game.save_slot();
    let assert_consistent = |tagged: Query<(&Health, &Tag)>, saved: Query<&Save>, score: Res<Score>| {
        assert_eq!([tagged.count(), saved.count()], [score.0 as usize; 2]);
    };
    let mut game = Game::new(&store, |app| {
        app.add_systems(First, assert_consistent)
            .add_systems(Update, assert_consistent)
            .add_systems(Last, assert_consistent);
    });
    assert_eq!(*game.load_slot().resource::<Score>(), Score(30_000));
}

#[test]
fn suspension_completes_queued_saves_and_the_game_resumes() {
    let directory = tempfile::tempdir().unwrap();
    let mut game = Game::with_plugin(SavePlugin::in_folder(directory.path()), |app| {
        app.save_component::<Health>("health").add_message::<AppLifecycle>();
        app.add_systems(Update, |mut lifecycle: MessageReader<AppLifecycle>, mut commands: Commands| {
            if lifecycle.read().any(|state| *state == AppLifecycle::Suspended) {
                commands.save("on suspension");
            }
        });
        record_events(app);
    });
    game.spawn_batch((0..50_000).map(|health| (Save, Health(health))));
    game.commands().save("earlier");
    game.flush();
    game.write_message(AppLifecycle::Suspended);
    game.app.update();
    assert_eq!(game.resource::<EventLog>().0.last().unwrap(), "saved on suspension");
    for slot in ["earlier", "on suspension"] {
        Saves::open(&directory).unwrap().verify(slot).unwrap();
    }

    game.write_message(AppLifecycle::Running);
    game.app.update();
    assert_eq!(game.query::<&Health>().iter(&game).count(), 50_000);
}

#[test]
fn app_exit_completes_queued_commands() {
    let directory = tempfile::tempdir().unwrap();
    let mut game = Game::with_plugin(SavePlugin::in_folder(directory.path()), |app| {
        app.save_component::<Health>("health");
        record_events(app);
    });
    game.spawn_batch((0..50_000).map(|health| (Save, Health(health))));
    game.commands().save("a");
    game.commands().load("a");
    game.commands().save("b");
    game.flush();
    let request_exit = |mut exits: MessageWriter<AppExit>| {
        exits.write(AppExit::Success);
    };
    game.app.add_systems(Last, request_exit.after(SaveSystems::Capture));
    game.app.update();
    assert_eq!(game.resource::<EventLog>().0.last().unwrap(), "saved b");

    let mut game = Game::with_plugin(SavePlugin::in_folder(directory.path()), |_| {});
    game.commands().save("c");
    game.flush();
    game.app.update();
    drop(game);
    Saves::open(&directory).unwrap().verify("c").unwrap();
}

#[test]
fn autosave_runs_at_its_interval_and_stores_metadata_in_a_keyed_save() {
    let store = MemoryStore::default();
    let open_with_key = move || Ok(open_saves(&store).with_key(Key::new([7; 32])));
    let plugin = SavePlugin::new(open_with_key.clone())
        .starting_in("crypt")
        .describing(|_, snapshot| snapshot.title("Dusk"));
    let mut game = Game::with_plugin(plugin, |app| {
        app.add_plugins(TimePlugin)
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(100)));
        app.add_systems(Update, autosave_every(Duration::from_secs(1), || true));
    });
    for _ in 0..15 {
        game.app.update();
    }
    assert_eq!(game.resource::<PlayTime>().0, Duration::from_millis(1500));
    drop(game);
    let slots = open_with_key().unwrap().list().unwrap();
    let metadata = slots[0].metadata.as_ref().unwrap();
    assert_eq!(slots.len(), 1);
    assert_eq!(&*metadata.title, "Dusk");
    assert_eq!(metadata.level.as_deref(), Some("crypt"));
    assert_eq!(metadata.play_time.as_millis(), 1000);
}

#[test]
fn rewind_restores_checkpoints_in_reverse_order_and_stops_at_the_first() {
    let mut game = Game::new(&MemoryStore::default(), |_| {});
    for (score, name) in [(1, "a"), (2, "b")] {
        game.spawn((Save, Tag::new(name)));
        game.insert_resource(Score(score));
        game.run_commands(|commands| commands.checkpoint());
    }
    game.spawn((Save, Tag::new("c")));
    for (score, tags) in [(2, "a b"), (1, "a"), (1, "a")] {
        assert_eq!(game.run_commands(|commands| commands.rewind()).format_tags(), tags);
        assert_eq!(game.resource::<Score>().0, score);
    }
    assert_eq!(
        game.save_slot().load_slot().resource::<Savestone>().checkpoint_count(),
        0,
        "a load must discard the checkpoints of the previous playthrough"
    );
}

#[test]
fn states_are_entered_before_entities_are_restored() {
    #[derive(States, Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    enum Screen {
        #[default]
        Menu,
        Playing,
    }
    #[derive(SubStates, Clone, Debug, Default, PartialEq, Eq, Hash, Reflect)]
    #[source(Screen = Screen::Playing)]
    enum Phase {
        #[default]
        Day,
        Night,
    }
    let configure_app = |app: &mut App| {
        app.add_plugins(StatesPlugin).init_state::<Screen>().add_sub_state::<Phase>();
        app.save_state::<Reflected<Phase>>("phase").save_state::<Screen>("screen");
        app.add_systems(OnEnter(Screen::Playing), |mut commands: Commands| {
            commands.spawn((Save, Tag::new("hero"), Health(10)));
            commands.spawn((Placed::new("gate"), Tag::new("gate"), Health(10), Visual));
            commands.insert_resource(Score(0));
        });
    };
    let store = MemoryStore::default();
    let mut game = Game::new(&store, configure_app);
    game.run_commands(|commands| commands.set_state(Screen::Playing))
        .run_commands(|commands| commands.set_state(Phase::Night));
    game.find_entity_mut("hero").insert(Health(1));
    game.find_entity_mut("gate").insert(Health(2));
    game.insert_resource(Score(5));
    game.save_slot();
    let mut game = Game::new(&store, configure_app);
    assert_eq!(game.load_slot().collect_sorted::<Health>(), [Health(1), Health(2)]);
    assert_eq!(game.resource::<State<Phase>>().get(), &Phase::Night);
    assert_eq!(game.resource::<Score>(), &Score(5));
    assert_eq!(game.get_component("gate"), Some(Visual));
}

#[test]
fn saved_values_override_defaults_hooks_and_observers() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[require(Health = Health(100))]
    struct Wall;
    let configure_app = |app: &mut App| {
        app.save_component::<Wall>("wall");
        app.add_observer(|event: On<Add, Wall>, mut commands: Commands, mut score: ResMut<Score>| {
            commands.entity(event.entity).insert(Tag::new("new wall")).with_child((Save, Tag::new("flag")));
            score.0 += 1;
        });
        app.add_observer(|event: On<Respawned>, mut commands: Commands, _: Res<Restoring>| {
            commands.entity(event.entity).insert((Visual, Health(50)));
        });
        app.add_observer(|_: On<Remove, Wall>, mut commands: Commands| {
            commands.spawn((Save, Tag::new("loot")));
        });
    };
    let store = MemoryStore::default();
    let mut game = Game::new(&store, configure_app);
    game.spawn(Wall).insert(Save);
    game.flush();
    game.find_entity_mut("new wall").insert((Tag::new("wall"), Health(3)));
    game.save_slot();
    let mut game = Game::new(&store, configure_app);
    assert_eq!(game.load_slot().load_slot().format_tags(), "flag wall");
    assert_eq!(game.get_component("wall"), Some(Health(3)));
    assert_eq!(game.get_component("wall"), Some(Visual));
    assert_eq!(game.resource::<Score>(), &Score(1));
}

#[test]
fn saved_values_override_defaults_in_large_batches_of_many_archetypes() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[require(Health = Health(100))]
    #[component(on_add = overwrite_tag)]
    struct Part<const NUMBER: u8>;
    fn overwrite_tag(mut world: bevy::ecs::world::DeferredWorld, hook: bevy::ecs::lifecycle::HookContext) {
        world.commands().entity(hook.entity).insert(Tag::new("new"));
    }
    let configure_app = |app: &mut App| {
        app.save_component::<Part<0>>("0").save_component::<Part<1>>("1").save_component::<Part<2>>("2");
        app.save_component::<Part<3>>("3").save_component::<Part<4>>("4");
    };
    let store = MemoryStore::default();
    let mut game = Game::new(&store, configure_app);
    let leader = game.spawn((Save, Tag::new("leader"))).id();
    for health in 0..32 * 300 {
        let mut entity = game.spawn((Save, Part::<0>, Part::<1>, Part::<2>, Part::<3>, Part::<4>));
        let removals: [fn(&mut EntityWorldMut); 5] = [
            |entity| {
                entity.remove::<Part<0>>();
            },
            |entity| {
                entity.remove::<Part<1>>();
            },
            |entity| {
                entity.remove::<Part<2>>();
            },
            |entity| {
                entity.remove::<Part<3>>();
            },
            |entity| {
                entity.remove::<Part<4>>();
            },
        ];
        // The low five bits of `health` select the parts to remove, which gives 32 archetypes.
        for (bit_index, remove_part) in removals.iter().enumerate() {
            if (health >> bit_index) & 1 == 1 {
                remove_part(&mut entity);
            }
        }
        entity.insert((Health(health), Tag::new("old"), Follows(leader)));
    }
    let collect_rows = |game: &mut Game| {
        let mut query = game.query::<(&Health, &Tag, Has<Part<0>>, Has<Part<4>>)>();
        query
            .iter(game)
            .map(|(health, tag, first, last)| (*health, tag.clone(), first, last))
            .collect::<std::collections::BTreeSet<_>>()
    };
    let expected_rows = collect_rows(game.save_slot());
    let mut game = Game::new(&store, configure_app);
    assert!(collect_rows(game.load_slot().load_slot()) == expected_rows);
    assert_eq!(game.collect_components::<Follows>(), [Follows(game.find_entity("leader")); 32 * 300]);
}

#[test]
fn load_removes_absent_resource_and_resets_newly_registered_resource() {
    #[derive(Resource, Clone, Serialize, Deserialize)]
    struct Weather(u8);
    let store = MemoryStore::default();
    let mut game = Game::new(&store, |_| {});
    game.remove_resource::<Score>();
    game.save_slot();
    let mut game = Game::new(&store, |app| {
        app.insert_resource(Weather(1)).save_resource::<Weather>("weather");
    });
    game.insert_resource(Weather(9));
    assert!(!game.load_slot().contains_resource::<Score>());
    assert_eq!(game.resource::<Weather>().0, 1);
}

#[test]
fn world_round_trips_through_text_and_the_engine_neutral_api() {
    let store = MemoryStore::default();
    let mut game = Game::new(&store, |_| {});
    game.spawn((Save, Tag::new("bevy"), Health(1)));
    let text = bevy_savestone::capture(&mut game).unwrap().to_text().unwrap();
    let registry = savestone::Registry::default().table::<Health>("health").global::<Score>("score");
    let mut core_world = savestone::World::from_text(&text, &registry).unwrap();
    for health in core_world.get_current_level_mut().table_mut::<Health>().values_mut() {
        health.0 += 1;
    }
    core_world.get_current_level_mut().spawn(Health(5));
    let world =
        savestone::World::from_text(&core_world.to_text().unwrap(), game.resource::<Savestone>().registry())
            .unwrap();
    assert_eq!(
        game.run_commands(|commands| commands.restore(world)).collect_sorted::<Health>(),
        [Health(2), Health(5)]
    );
    assert_eq!(game.get_component("bevy"), Some(Health(2)));
}

#[test]
fn new_game_starts_a_playthrough_and_a_save_reports_progress_that_it_archived() {
    #[derive(Resource, Default)]
    struct ReportedSlots(Vec<String>);
    let store = MemoryStore::default();
    Game::new(&store, |_| {}).save_slot();
    let mut game = Game::new(&store, |app| {
        app.init_resource::<ReportedSlots>().add_observer(
            |saved: On<Saved>, mut slots: ResMut<ReportedSlots>| {
                slots.0.extend(saved.unloaded_progress.iter().map(|entry| entry.slot.clone()));
            },
        );
    });
    game.save_slot().save_slot();
    assert_eq!(game.resource::<ReportedSlots>().0, ["slot"]);

    for _ in 0..2 {
        game.run_commands(|commands| commands.new_game());
        for _ in 0..4 {
            game.run_commands(|commands| commands.checkpoint()).run_commands(|commands| commands.rewind());
            game.run_commands(|commands| commands.autosave());
        }
    }
    let playthroughs = open_saves(&store).list_playthroughs().unwrap();
    assert_eq!(Vec::from_iter(playthroughs.iter().map(|playthrough| playthrough.slots.len())), [3, 3, 1]);
}
