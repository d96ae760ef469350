//! A multiplayer game: runs each event on every client, and asserts after it that the clients have not
//! desynced.
//!
//! Tests use `Game` to run a Warcraft III map's script, in Lua or JASS. A *client* is one player's simulated
//! computer, with its `Disk` of files, and a *desync* is a difference between the clients' game states. A
//! *sync message* is a script's broadcast from one client to all. A *GUI trigger* is a callback made in the
//! World Editor, the game's map editor.

use std::collections::VecDeque;
use std::rc::Rc;

use crate::client::{Action, Client, Disk, Event, ScriptEngine};
use crate::jass::{JassEngine, run_preload_file};
use crate::lua::LuaEngine;
use crate::map::Map;

const MAX_CHAT_BYTES: usize = 127;
/// Fails a test whose script responds to every sync message with another.
const MAX_SYNC_ROUNDS: usize = 100_000;

/// The sync messages of a game, with one list for each call of [`Game::deliver_sync_messages`].
#[derive(Clone, Default)]
pub struct Recording(VecDeque<Vec<(Event, Vec<u8>)>>);

/// A running game.
pub struct Game {
    /// The simulated clients, by player index. Players after the last client exist, but have no client.
    pub clients: Vec<Client>,
    /// The sync messages so far; or in a replay, those that remain.
    pub recording: Recording,
    is_replay: bool,
}

impl Game {
    /// Starts `map` for the players in `player_names`, with one client for each element of `disks`.
    pub fn start(map: &Map, player_names: &[&str], disks: Vec<Disk>) -> Self {
        Self::start_or_replay(map, player_names, disks, None)
    }

    /// Starts the replay of a game, on today's `disks`. The test must repeat that game's actions. The sync
    /// messages that scripts send are discarded, and those of `recording` are delivered instead.
    pub fn start_replay(map: &Map, player_names: &[&str], disks: Vec<Disk>, recording: Recording) -> Self {
        Self::start_or_replay(map, player_names, disks, Some(recording))
    }

    fn start_or_replay(
        map: &Map,
        player_names: &[&str],
        disks: Vec<Disk>,
        recording: Option<Recording>,
    ) -> Self {
        assert!(!map.script.contains('%'), "the script contains %, which the World Editor corrupts");
        let mut clients = Vec::new();
        for (player, disk) in disks.into_iter().enumerate() {
            let engine: Rc<dyn ScriptEngine> =
                if map.is_jass { Rc::new(JassEngine::new(map)) } else { Rc::new(LuaEngine::new()) };
            let mut client = Client::new(player, player_names, disk, engine.clone(), run_preload_file);
            engine.initialize_map(&mut client, map);
            assert!(client.sync_queue.is_empty(), "a sync message is lost during map initialization");
            clients.push(client);
        }
        let mut game =
            Self { clients, is_replay: recording.is_some(), recording: recording.unwrap_or_default() };
        game.run_on_all_clients(|client| client.fire_event(&Event::GameStart, &[]));
        game.deliver_sync_messages();
        game
    }

    fn assert_no_desync(&self) {
        for (player, client) in self.clients.iter().enumerate() {
            assert_eq!(client.state, self.clients[0].state, "desync between clients {player} and 0");
        }
    }

    /// Runs `action` on every client, then asserts that their shared states are equal. Sync messages stay
    /// queued until [`Self::deliver_sync_messages`].
    pub fn run_on_all_clients(&mut self, action: impl Fn(&mut Client)) {
        for client in &mut self.clients {
            action(client);
        }
        self.assert_no_desync();
    }

    /// Broadcasts queued sync messages until none remain. Each round takes one message from each client, so
    /// that the messages of different players are interleaved.
    pub fn deliver_sync_messages(&mut self) {
        if self.is_replay {
            for (event, data) in self.recording.0.pop_front().expect("the replay has ended") {
                self.run_on_all_clients(|client| client.fire_event(&event, &data));
            }
            return;
        }
        let mut delivered_messages = Vec::new();
        for _ in 0..MAX_SYNC_ROUNDS {
            let mut messages = Vec::new();
            for (sender, client) in self.clients.iter_mut().enumerate() {
                if let Some(message) = client.sync_queue.pop_front() {
                    messages.push((Event::Sync { player: sender, prefix: message.prefix }, message.data));
                }
            }
            if messages.is_empty() {
                self.recording.0.push_back(delivered_messages);
                return;
            }
            for (event, data) in messages {
                self.run_on_all_clients(|client| client.fire_event(&event, &data));
                delivered_messages.push((event, data));
            }
        }
        panic!("sync messages are still queued after {MAX_SYNC_ROUNDS} rounds");
    }

    /// Sends `line` as a chat message from `player`, without delivering the sync messages that result.
    pub fn send_chat(&mut self, player: usize, line: &str) {
        assert!(line.len() <= MAX_CHAT_BYTES, "the chat line {line:?} exceeds {MAX_CHAT_BYTES} bytes");
        self.run_on_all_clients(|client| client.fire_event(&Event::Chat { player }, line.as_bytes()));
    }

    /// Sends `line` as chat from `player`, delivers all sync messages, and returns the result of
    /// [`Client::take_messages`] for that player.
    pub fn run_command(&mut self, player: usize, line: &str) -> Vec<String> {
        self.send_chat(player, line);
        self.deliver_sync_messages();
        self.clients[player].take_messages()
    }

    /// Sets the variable `variable_name` to a new trigger that runs `hook`, in place of a GUI trigger.
    pub fn set_hook(&mut self, variable_name: &str, hook: impl Fn(&mut Client) + 'static) {
        let hook = Rc::new(hook);
        self.run_on_all_clients(|client| {
            let trigger = client.create_trigger(vec![Action::Hook(hook.clone())]);
            client.set_variable(variable_name, None, trigger);
        });
    }

    /// Ends the game and returns each client's files, for use in another game.
    pub fn into_disks(self) -> Vec<Disk> {
        self.clients.into_iter().map(|client| client.disk).collect()
    }
}
