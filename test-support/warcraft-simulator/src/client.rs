//! One player's computer: its copy of the shared game state, its triggers, and its local state, such as
//! files.
//!
//! This is part of a Warcraft III simulator for tests. Every client runs the same map script, in Lua or JASS,
//! and a *desync* is a difference between their shared states. A *native* is a built-in function of the game,
//! a *handle* is the id of a game object, and a *raw code* is the id of an object type. A *trigger* runs
//! actions on an event. A *sync message* is one client's broadcast to all, and a *preload file* is a script
//! on disk, the game's only way to store data.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use crate::map::Map;
use crate::state::{PLAYER_COUNT, SharedState, Unit};
use crate::value::Value;

/// The contents of one computer's files, by path. They persist between games.
pub type Disk = BTreeMap<String, String>;

/// The implementation of a native, which receives its arguments.
pub(crate) type Native = fn(&mut Client, &[Value]) -> Value;

/// An interpreter that has the map's script. Its methods are reentrant, because natives can run triggers.
pub(crate) trait ScriptEngine {
    /// Runs the script's initialization, as the game does at the start of `map`.
    fn initialize_map(&self, client: &mut Client, map: &Map);

    /// Runs the function that a [`Value::Function`] refers to.
    fn run_function(&self, client: &mut Client, function: usize);

    /// Returns the global `name`, or its element at `index`.
    fn get_global(&self, client: &mut Client, name: &str, index: Option<i32>) -> Value;

    fn set_global(&self, client: &mut Client, name: &str, index: Option<i32>, value: Value);

    /// Runs Lua `source` and returns its first result. Panics if this is not a Lua engine.
    fn run_lua(&self, client: &mut Client, source: &str) -> Value;
}

/// Runs the contents of a preload file, which is JASS even in a Lua map.
pub(crate) type PreloadRunner = fn(&mut Client, &str);

#[derive(Clone, PartialEq)]
pub(crate) enum Event {
    /// The first moment after map initialization.
    GameStart,
    Chat {
        player: usize,
    },
    /// A unit of the player starts to cast a spell.
    Spell {
        player: usize,
    },
    Sync {
        player: usize,
        prefix: String,
    },
}

#[derive(Clone)]
pub(crate) enum Action {
    ScriptFunction(usize),
    /// A closure of the test.
    Hook(Rc<dyn Fn(&mut Client)>),
}

pub(crate) struct Trigger {
    pub events: Vec<Event>,
    pub actions: Vec<Action>,
}

pub(crate) struct SyncMessage {
    pub prefix: String,
    pub data: Vec<u8>,
}

/// One player's computer.
pub struct Client {
    /// The state that must be equal on all clients.
    pub state: SharedState,
    /// The local files.
    pub disk: Disk,
    /// The messages that were displayed to the local player, with their colour markup.
    pub messages: Vec<String>,
    /// The highest operation count of any JASS thread so far.
    pub max_thread_operation_count: u64,
    /// The sum of the operation counts of all JASS threads so far.
    pub total_operation_count: u64,
    /// The ability tooltips that differ from their default, by raw code.
    pub modified_tooltips: BTreeMap<i32, String>,
    pub(crate) local_player: usize,
    /// The messages from `BlzSendSyncData` that have not been delivered.
    pub(crate) sync_queue: VecDeque<SyncMessage>,
    /// The triggers, by handle.
    pub(crate) triggers: BTreeMap<usize, Trigger>,
    /// The player who caused the current event.
    pub(crate) event_player: usize,
    /// The handle of the unit that caused the last spell event.
    pub(crate) event_unit: usize,
    /// The chat line or the sync data of the current event.
    pub(crate) event_data: Rc<[u8]>,
    /// The arguments of `Preload` since the last `PreloadGenClear`.
    pub(crate) preload_buffer: Vec<String>,
    /// The result of the first read of each path. The game does not read a file again until the next map
    /// load.
    pub(crate) file_cache: BTreeMap<String, Option<String>>,
    /// Whether the top level of a Lua script is running.
    pub(crate) is_loading_lua: bool,
    pub(crate) run_preload_file: PreloadRunner,
    engine: Rc<dyn ScriptEngine>,
}

/// Removes the `|cAARRGGBB` and `|r` colour codes, and unescapes `||`. Panics on any other use of `|`.
fn strip_markup(message: &str) -> String {
    let mut plain_text = String::new();
    let mut characters = message.chars();
    while let Some(character) = characters.next() {
        if character != '|' {
            plain_text.push(character);
            continue;
        }
        match characters.next() {
            Some('|') => plain_text.push('|'),
            Some('c') => {
                characters.nth(7);
            }
            Some('r') => {}
            _ => panic!("the message {message:?} contains an unescaped |"),
        }
    }
    plain_text
}

impl Client {
    pub(crate) fn new(
        local_player: usize,
        player_names: &[&str],
        disk: Disk,
        engine: Rc<dyn ScriptEngine>,
        run_preload_file: PreloadRunner,
    ) -> Self {
        let human_count = player_names.len();
        let player_names = (0..PLAYER_COUNT)
            .map(|index| {
                player_names.get(index).map_or(format!("Player {}", index + 1), |&name| name.to_owned())
            })
            .collect();
        Self {
            state: SharedState {
                player_names,
                human_count,
                last_handle: PLAYER_COUNT,
                ..SharedState::default()
            },
            disk,
            messages: Vec::new(),
            max_thread_operation_count: 0,
            total_operation_count: 0,
            modified_tooltips: BTreeMap::new(),
            local_player,
            sync_queue: VecDeque::new(),
            triggers: BTreeMap::new(),
            event_player: 0,
            event_unit: 0,
            event_data: Rc::default(),
            preload_buffer: Vec::new(),
            file_cache: BTreeMap::new(),
            is_loading_lua: false,
            run_preload_file,
            engine,
        }
    }

    pub(crate) fn allocate_handle(&mut self) -> usize {
        assert!(
            !self.is_loading_lua,
            "creating a game object at the top level of a Lua script causes a desync"
        );
        self.state.last_handle += 1;
        self.state.last_handle
    }

    pub(crate) fn create_trigger(&mut self, actions: Vec<Action>) -> Value {
        let handle = self.allocate_handle();
        self.triggers.insert(handle, Trigger { events: Vec::new(), actions });
        Value::Handle(handle)
    }

    /// Adds `unit` to this client's state and returns its handle.
    pub fn add_unit(&mut self, unit: Unit) -> usize {
        let handle = self.allocate_handle();
        self.state.units.insert(handle, unit);
        handle
    }

    /// Makes the unit `handle` cast a spell that changes its type to `form`. As documented for
    /// `UnitMakeAbilityPermanent`, it loses the added abilities that are not permanent.
    pub fn morph_unit(&mut self, handle: usize, form: i32) {
        self.event_unit = handle;
        self.fire_event(&Event::Spell { player: self.state.units[&handle].owner }, &[]);
        let unit = self.state.units.get_mut(&handle).expect("a trigger has removed the unit");
        unit.type_id = form;
        for ability_id in std::mem::take(&mut unit.temporary_abilities) {
            unit.abilities.remove(&ability_id);
        }
    }

    /// Runs the actions of `trigger`, which is a handle.
    pub fn execute_trigger(&mut self, trigger: &Value) {
        for action in self.triggers[&trigger.as_handle()].actions.clone() {
            match action {
                Action::Hook(hook) => hook(self),
                Action::ScriptFunction(function) => self.engine.clone().run_function(self, function),
            }
        }
    }

    /// Executes each trigger that is registered for `event`. `data` is the chat line or the sync data.
    pub(crate) fn fire_event(&mut self, event: &Event, data: &[u8]) {
        if let Event::Chat { player } | Event::Spell { player } | Event::Sync { player, .. } = event {
            self.event_player = *player;
        }
        self.event_data = data.into();
        let registered_triggers = self.triggers.iter().filter(|(_, trigger)| trigger.events.contains(event));
        let handles: Vec<usize> = registered_triggers.map(|(&handle, _)| handle).collect();
        for handle in handles {
            self.execute_trigger(&Value::Handle(handle));
        }
    }

    /// Returns the editor variable `name` (without `udg_`), or the vJASS global `name`, or its element at
    /// `index`.
    pub fn get_variable(&mut self, name: &str, index: Option<i32>) -> Value {
        self.engine.clone().get_global(self, &format!("udg_{name}"), index)
    }

    /// Sets the variable or the element that [`Self::get_variable`] returns.
    pub fn set_variable(&mut self, name: &str, index: Option<i32>, value: Value) {
        self.engine.clone().set_global(self, &format!("udg_{name}"), index, value);
    }

    /// Runs `source` as if it were the map maker's own Lua code, and returns its first result.
    ///
    /// # Panics
    /// If the map is JASS, or `source` raises an error.
    pub fn run_lua(&mut self, source: &str) -> Value {
        self.engine.clone().run_lua(self, source)
    }

    /// Removes and returns [`Self::messages`], without markup.
    pub fn take_messages(&mut self) -> Vec<String> {
        self.messages.drain(..).map(|message| strip_markup(&message)).collect()
    }
}
