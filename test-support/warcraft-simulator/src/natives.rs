//! Implements the natives (the game's built-in functions) that a save system calls, for both script
//! languages.
//!
//! A native panics on arguments that would crash the game or lose data in it. Arguments that a save system
//! does not depend on are ignored.
//!
//! This is part of a Warcraft III simulator for tests, whose Lua and JASS engines use `list_natives`.
//! `Client` is the player's computer that makes the call. A *handle* is the id of a game object, and a *raw
//! code* is the four-character id of an object type. A *trigger* runs actions on an event, and a *sync
//! message* is a broadcast to all clients. A *preload file* is a script on disk, the game's only way to store
//! data.

use crate::client::{Action, Client, Event, Native, SyncMessage, Trigger};
use crate::state::PLAYER_COUNT;
use crate::unit_natives::UNIT_NATIVES;
use crate::value::Value::{self, Boolean, Handle, Integer, Null, Real};

const DEFAULT_TOOLTIP: &str = "A stock tooltip";
/// The limit for a file path, and for the argument of `Preload`.
const MAX_PATH_BYTES: usize = 259;
const MAX_MESSAGE_BYTES: usize = 1023;
const MAX_SYNC_BYTES: usize = 255;
const MAX_RESOURCE_AMOUNT: i32 = 1_000_000;

/// The game's constants that a script may use, with their handles.
pub(crate) const CONSTANTS: [(&str, usize); 4] = [
    ("UNIT_TYPE_HERO", 0),
    ("MAP_CONTROL_USER", 1),
    ("PLAYER_SLOT_STATE_PLAYING", 1),
    ("EVENT_PLAYER_UNIT_SPELL_CHANNEL", SPELL_CHANNEL_EVENT),
];
const SPELL_CHANNEL_EVENT: usize = 272;

/// Returns each native's name and implementation.
pub(crate) fn list_natives() -> impl Iterator<Item = &'static (&'static str, Native)> {
    GENERAL_NATIVES.iter().chain(UNIT_NATIVES)
}

impl Client {
    fn get_trigger(&mut self, trigger: &Value) -> &mut Trigger {
        self.triggers.get_mut(&trigger.as_handle()).unwrap_or_else(|| panic!("{trigger:?} is not a trigger"))
    }
}

/// `PreloadGenEnd(path)`: writes a JASS function with one `Preload` call for each buffered string. Like the
/// game, it escapes backslashes but not quotes.
fn write_preload_file(client: &mut Client, arguments: &[Value]) -> Value {
    let path = arguments[0].as_str();
    assert!(
        (path.ends_with(".txt") || path.ends_with(".pld")) && path.len() <= MAX_PATH_BYTES,
        "the path {path:?} must end with .txt or .pld and have at most {MAX_PATH_BYTES} bytes"
    );
    assert!(
        path.is_ascii() && !path.contains("..") && !path.contains(['/', ':', '*', '?', '"', '<', '>', '|']),
        "the path {path:?} contains `..` or an unsafe character"
    );
    let mut script =
        "function PreloadFiles takes nothing returns nothing\n\n\tcall PreloadStart()\n".to_owned();
    for text in &client.preload_buffer {
        script += &format!("\tcall Preload( \"{}\" )\n", text.replace('\\', "\\\\"));
    }
    script += "\tcall PreloadEnd( 0.0 )\n\nendfunction\n";
    client.disk.insert(path.to_owned(), script);
    Null
}

/// `Preloader(path)`: runs the file, with the contents that it had when this game first read it.
fn read_preload_file(client: &mut Client, arguments: &[Value]) -> Value {
    let path = arguments[0].as_str();
    let contents_on_disk = client.disk.get(path).cloned();
    if let Some(script) = client.file_cache.entry(path.to_owned()).or_insert(contents_on_disk).clone() {
        (client.run_preload_file)(client, &script);
    }
    Null
}

/// `SubString(text, start, end)`, with byte offsets. An empty result is `null`, which is not equal to `""`.
fn get_substring(_: &mut Client, arguments: &[Value]) -> Value {
    let text = arguments[0].as_bytes();
    let start = arguments[1].as_integer();
    let end = arguments[2].as_integer();
    assert!(0 <= start && start <= end.max(1), "SubString has the invalid range {start}..{end}");
    match text.get(start as usize..text.len().min(end as usize)) {
        None | Some([]) => Null,
        Some(bytes) => Value::Text(bytes.into()),
    }
}

/// The natives that do not concern units. `args` are in the order of the game's `common.j`.
const GENERAL_NATIVES: &[(&str, Native)] = &[
    // Players
    ("Player", |_, args| {
        let index = args[0].as_integer() as usize;
        assert!(index < PLAYER_COUNT, "Player({}) is out of range, which crashes the game", index as i32);
        Handle(index)
    }),
    ("GetPlayerId", |_, args| Integer(args[0].as_handle() as i32)),
    ("GetPlayerName", |client, args| client.state.player_names[args[0].as_handle()].as_str().into()),
    // Every slot is for a user, and those with a name from the test are playing.
    ("GetPlayerController", |_, _| Handle(1)),
    ("GetPlayerSlotState", |client, args| Handle((args[0].as_handle() < client.state.human_count).into())),
    ("GetLocalPlayer", |client, _| Handle(client.local_player)),
    ("GetPlayerStartLocation", |_, args| Integer(args[0].as_handle() as i32)),
    ("GetStartLocationX", |_, args| Real(1000.0 * args[0].as_real())),
    ("GetStartLocationY", |_, _| Real(-500.0)),
    // The player states 1 (gold) and 2 (lumber) become indices into `SharedState::resources`.
    ("ConvertPlayerState", |_, args| Handle(args[0].as_integer() as usize - 1)),
    ("GetPlayerState", |client, args| {
        Integer(client.state.resources[args[0].as_handle()][args[1].as_handle()])
    }),
    ("SetPlayerState", |client, args| {
        client.state.resources[args[0].as_handle()][args[1].as_handle()] =
            args[2].as_integer().min(MAX_RESOURCE_AMOUNT);
        Null
    }),
    ("DisplayTimedTextToPlayer", |client, args| {
        let message = args[4].as_str();
        assert!(message.len() <= MAX_MESSAGE_BYTES, "the game would truncate the message {message:?}");
        if args[0].as_handle() == client.local_player {
            client.messages.push(message.to_owned());
        }
        Null
    }),
    // Triggers and events
    ("GetTriggerPlayer", |client, _| Handle(client.event_player)),
    ("GetTriggerUnit", |client, _| Handle(client.event_unit)),
    ("GetEventPlayerChatString", |client, _| Value::Text(client.event_data.clone())),
    ("BlzGetTriggerSyncData", |client, _| Value::Text(client.event_data.clone())),
    ("CreateTrigger", |client, _| client.create_trigger(Vec::new())),
    ("TriggerAddAction", |client, args| {
        let Value::Function(function) = args[1] else { panic!("expected a function, got {:?}", args[1]) };
        client.get_trigger(&args[0]).actions.push(Action::ScriptFunction(function));
        Null
    }),
    ("TriggerExecute", |client, args| {
        client.execute_trigger(&args[0]);
        Null
    }),
    ("TriggerRegisterPlayerChatEvent", |client, args| {
        let matches_all_chat = args[2].as_bytes().is_empty() && !args[3].as_boolean();
        assert!(matches_all_chat, "only a chat event with an empty, inexact pattern is simulated");
        client.get_trigger(&args[0]).events.push(Event::Chat { player: args[1].as_handle() });
        Null
    }),
    ("TriggerRegisterPlayerUnitEvent", |client, args| {
        assert_eq!(args[2], Handle(SPELL_CHANNEL_EVENT), "only the spell event is simulated");
        client.get_trigger(&args[0]).events.push(Event::Spell { player: args[1].as_handle() });
        Null
    }),
    ("TriggerRegisterTimerEvent", |client, args| {
        assert!(args[1] == Real(0.0) && !args[2].as_boolean(), "only a single timeout of 0 is simulated");
        client.get_trigger(&args[0]).events.push(Event::GameStart);
        Null
    }),
    ("BlzTriggerRegisterPlayerSyncEvent", |client, args| {
        let event = Event::Sync { player: args[1].as_handle(), prefix: args[2].as_str().to_owned() };
        client.get_trigger(&args[0]).events.push(event);
        Null
    }),
    ("BlzSendSyncData", |client, args| {
        let message = SyncMessage { prefix: args[0].as_str().to_owned(), data: args[1].as_bytes().to_vec() };
        let length = message.prefix.len() + message.data.len();
        assert!(
            length <= MAX_SYNC_BYTES,
            "a sync message has {length} bytes, and the limit is {MAX_SYNC_BYTES}"
        );
        client.sync_queue.push_back(message);
        Boolean(true)
    }),
    // Strings and numbers
    ("SubString", get_substring),
    ("StringLength", |_, args| Integer(args[0].as_bytes().len() as i32)),
    ("StringCase", |_, args| {
        let text = args[0].as_bytes();
        let converted =
            if args[1].as_boolean() { text.to_ascii_uppercase() } else { text.to_ascii_lowercase() };
        Value::Text(converted.into())
    }),
    ("I2S", |_, args| args[0].as_integer().to_string().as_str().into()),
    ("S2I", |_, args| {
        assert_ne!(args[0], Null, "S2I raises an error for nil in Lua");
        let text = args[0].as_str();
        let sign_length = usize::from(text.starts_with('-'));
        let digit_count = text[sign_length..].bytes().take_while(u8::is_ascii_digit).count();
        Integer(text[..sign_length + digit_count].parse::<f64>().unwrap_or(0.0) as i32)
    }),
    ("I2R", |_, args| Real(args[0].as_integer() as f32)),
    ("R2I", |_, args| Integer(args[0].as_real() as i32)),
    ("BlzBitAnd", |_, args| Integer(args[0].as_integer() & args[1].as_integer())),
    ("BlzBitXor", |_, args| Integer(args[0].as_integer() ^ args[1].as_integer())),
    ("GetObjectName", |_, args| {
        let raw_code = args[0].as_integer().to_be_bytes();
        format!("Object {}", String::from_utf8_lossy(&raw_code)).as_str().into()
    }),
    // Files. A preload file returns its data to the script by setting an ability's tooltip.
    ("PreloadGenClear", |client, _| {
        client.preload_buffer.clear();
        Null
    }),
    ("PreloadGenStart", |_, _| Null),
    ("PreloadStart", |_, _| Null),
    ("PreloadEnd", |_, _| Null),
    ("Preload", |client, args| {
        let text = args[0].as_str();
        assert!(text.len() <= MAX_PATH_BYTES, "Preload would truncate {text:?}");
        client.preload_buffer.push(text.to_owned());
        Null
    }),
    ("PreloadGenEnd", write_preload_file),
    ("Preloader", read_preload_file),
    ("BlzGetAbilityTooltip", |client, args| {
        client.modified_tooltips.get(&args[0].as_integer()).map_or(DEFAULT_TOOLTIP, String::as_str).into()
    }),
    ("BlzSetAbilityTooltip", |client, args| {
        let ability_id = args[0].as_integer();
        match args[1].as_str() {
            DEFAULT_TOOLTIP => client.modified_tooltips.remove(&ability_id),
            tooltip => client.modified_tooltips.insert(ability_id, tooltip.to_owned()),
        };
        Null
    }),
];
