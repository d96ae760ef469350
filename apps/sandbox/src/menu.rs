//! The save menu. It lists the built levels, the playthroughs and the other saves, with their thumbnails.
//!
//! A *slot* is a named save. A *built level* (`is_level_alone`) is a slot with only one level, which the
//! player made in the workshop level. A *playthrough* is all the slots that descend from one new game. The
//! Savestone plugin provides the commands: `list_slots` triggers `Listed`, `list_playthroughs` triggers
//! `PlaythroughsListed`, `travel` changes the level, and `recover` loads the newest intact backup of a
//! damaged slot. `Focus` is the state that selects what receives keyboard input.

use bevy::prelude::*;
use bevy_savestone::prelude::*;
use bevy_savestone::savestone::{Playthrough, PlaythroughId, SlotInfo};
use bevy_savestone::thumbnail_image;

use crate::focus::Focus;
use crate::hud::{GOLD, PANEL_COLOUR, create_panel_node, create_text};
use crate::levels::{BUILT_LEVEL_PREFIX, WORKSHOP, YARD};

#[derive(Component, Clone)]
enum MenuAction {
    NewGame,
    Load(String),
    Recover(String),
    Delete(String),
    DeletePlaythrough(PlaythroughId),
    Travel(String),
    /// Saves to this slot, which is the first unused name of the form `save N`.
    SaveAs(String),
}

#[derive(Component)]
struct Menu;

/// The latest listing.
#[derive(Resource, Default)]
struct Slots(Vec<SlotInfo>);

/// A slot as the menu shows it, with the label and the action of each button.
struct Card<'a> {
    slot: &'a SlotInfo,
    buttons: [(&'static str, MenuAction); 2],
}

pub fn build_plugin(app: &mut App) {
    app.init_resource::<Slots>()
        .add_systems(Update, (toggle_menu, handle_button_press))
        .add_systems(OnEnter(Focus::Menu), |mut commands: Commands| commands.list_slots())
        .add_observer(store_slots)
        .add_observer(show_menu);
}

fn toggle_menu(
    keys: Res<ButtonInput<KeyCode>>,
    focus: Res<State<Focus>>,
    mut next_focus: ResMut<NextState<Focus>>,
) {
    if keys.just_pressed(KeyCode::Escape) {
        next_focus.set(if *focus.get() == Focus::Play { Focus::Menu } else { Focus::Play });
    }
}

fn create_button(label: &str, action: MenuAction) -> impl Bundle {
    (
        Button,
        action,
        create_panel_node(),
        BackgroundColor(Color::srgb(0.2, 0.27, 0.55)),
        children![create_text(label, 15.0, Color::WHITE)],
    )
}

fn create_row_node() -> Node {
    Node { column_gap: px(10), row_gap: px(10), flex_wrap: FlexWrap::Wrap, ..default() }
}

fn is_built_level(slot: &SlotInfo) -> bool {
    slot.metadata.as_ref().is_ok_and(|metadata| metadata.is_level_alone)
}

/// Returns the card of a built level or of one save.
fn create_slot_card(slot: &SlotInfo) -> Card<'_> {
    let name = slot.name.clone();
    let buttons = if is_built_level(slot) {
        [
            ("Play", MenuAction::Travel(format!("{BUILT_LEVEL_PREFIX}{name}"))),
            ("Edit", MenuAction::Load(name)),
        ]
    } else if slot.metadata.is_ok() {
        [("Load", MenuAction::Load(name.clone())), ("Delete", MenuAction::Delete(name))]
    } else {
        [("Recover", MenuAction::Recover(name.clone())), ("Delete", MenuAction::Delete(name))]
    };
    Card { slot, buttons }
}

/// Returns `None` if `playthrough` has only built levels.
fn create_playthrough_card(playthrough: &Playthrough) -> Option<Card<'_>> {
    let slot = playthrough.slots.iter().find(|slot| !is_built_level(slot))?;
    let buttons = [
        ("Continue", MenuAction::Load(slot.name.clone())),
        ("Delete", MenuAction::DeletePlaythrough(playthrough.id)),
    ];
    Some(Card { slot, buttons })
}

fn spawn_card(row: &mut ChildSpawnerCommands, Card { slot, buttons }: Card, images: &mut Assets<Image>) {
    let node =
        Node { flex_direction: FlexDirection::Column, row_gap: px(5), width: px(236), ..create_panel_node() };
    row.spawn((node, BackgroundColor(PANEL_COLOUR))).with_children(|card| {
        let image_node = match slot.metadata.as_ref().ok().and_then(thumbnail_image) {
            Some(image) => ImageNode::new(images.add(image)),
            None => ImageNode::solid_color(Color::BLACK),
        };
        card.spawn((image_node, Node { width: px(208), height: px(117), ..default() }));
        card.spawn(create_text(&slot.name, 17.0, GOLD));
        let description = match &slot.metadata {
            Ok(metadata) if metadata.is_level_alone => format!("{} kB", slot.bytes / 1000),
            Ok(metadata) => format!(
                "{}, {} s\n{}",
                metadata.title,
                metadata.play_time.as_secs(),
                metadata.level.as_deref().unwrap_or_default()
            ),
            Err(error) => error.to_string(),
        };
        card.spawn(create_text(description, 13.0, Color::WHITE));
        card.spawn(create_row_node()).with_children(|row| {
            for (label, action) in buttons {
                row.spawn(create_button(label, action));
            }
        });
    });
}

/// Keeps the slots for the menu, which is shown once the playthroughs have been listed too.
fn store_slots(mut listed: On<Listed>, mut slots: ResMut<Slots>, mut commands: Commands) {
    slots.0 = std::mem::take(&mut listed.event_mut().slots);
    commands.list_playthroughs();
}

fn show_menu(
    listed: On<PlaythroughsListed>,
    slots: Res<Slots>,
    focus: Res<State<Focus>>,
    existing_menus: Query<Entity, With<Menu>>,
    mut images: ResMut<Assets<Image>>,
    mut commands: Commands,
) {
    for menu in &existing_menus {
        commands.entity(menu).despawn();
    }
    if *focus.get() != Focus::Menu {
        return;
    }
    let page = Node {
        width: percent(100),
        height: percent(100),
        flex_direction: FlexDirection::Column,
        row_gap: px(10),
        padding: px(24).all(),
        ..default()
    };
    let unused_slot_name = (1..)
        .map(|number| format!("save {number}"))
        .find(|name| slots.0.iter().all(|slot| slot.name != *name));
    commands
        .spawn((
            Menu,
            page,
            BackgroundColor(Color::srgba(0.1, 0.1, 0.2, 0.985)),
            GlobalZIndex(1),
            DespawnOnExit(Focus::Menu),
        ))
        .with_children(|page| {
            page.spawn((
                create_row_node(),
                children![
                    create_button("New game", MenuAction::NewGame),
                    create_button("New save", MenuAction::SaveAs(unused_slot_name.unwrap_or_default())),
                    create_button("Go to the workshop", MenuAction::Travel(WORKSHOP.to_owned())),
                    create_button("Go to the yard", MenuAction::Travel(YARD.to_owned())),
                ],
            ));
            let (built_levels, saves): (Vec<_>, Vec<_>) =
                slots.0.iter().partition(|slot| is_built_level(slot));
            let sections: [(&str, Vec<Card>); 3] = [
                ("Built levels", built_levels.into_iter().map(create_slot_card).collect()),
                ("Playthroughs", listed.playthroughs.iter().filter_map(create_playthrough_card).collect()),
                ("Saves", saves.into_iter().map(create_slot_card).collect()),
            ];
            page.spawn(Node { column_gap: px(30), ..create_row_node() }).with_children(|row| {
                for (heading, cards) in sections {
                    let column = Node { flex_direction: FlexDirection::Column, row_gap: px(10), ..default() };
                    row.spawn(column).with_children(|section| {
                        section.spawn(create_text(heading, 22.0, Color::WHITE));
                        section.spawn(create_row_node()).with_children(|row| {
                            for card in cards {
                                spawn_card(row, card, &mut images);
                            }
                        });
                    });
                }
            });
        });
}

fn handle_button_press(
    buttons: Query<(&Interaction, &MenuAction), Changed<Interaction>>,
    menu: Single<Entity, With<Menu>>,
    mut commands: Commands,
) {
    let Some((_, action)) = buttons.iter().find(|(interaction, _)| **interaction == Interaction::Pressed)
    else {
        return;
    };
    match action {
        MenuAction::Delete(slot) => return commands.delete_slot(slot),
        MenuAction::DeletePlaythrough(playthrough) => {
            commands.delete_playthrough(*playthrough);
            return commands.list_slots();
        }
        MenuAction::NewGame => commands.new_game(),
        MenuAction::Load(slot) => commands.load(slot),
        MenuAction::Recover(slot) => commands.recover(slot),
        MenuAction::Travel(level) => commands.travel(level),
        MenuAction::SaveAs(slot) => commands.save(slot),
    }
    // Despawned now, before the state changes, so that the menu does not appear in the save's thumbnail.
    commands.entity(*menu).despawn();
    commands.set_state(Focus::Play);
}
