//! The messages that a script shows to players, and the parser for a schema's translations of them.
//!
//! A *script* is the save system that is generated for a Warcraft III map from a *schema*, a TOML file whose
//! values are `Node`s. In the messages, a *code* is the text that a player types to restore progress, a
//! *part* is one line of a long code, a *slot* is a numbered save on the player's disk, and a *hook* is a
//! callback of the map.

use savestone_code::parts::{Node, SchemaParseError};

use crate::commands::Commands;

/// Each message's key in `[warcraft.messages]`, its English text, and the placeholders that it may contain.
/// Any message may also contain `{save}`, `{load}`, `{list}` and `{restore}`, which are the chat commands.
/// The key in upper case is the name of the message id in `runtime/layout.lua`.
const MESSAGES: [(&str, &str, &[&str]); 52] = [
    ("saved", "Your save code:", &[]),
    ("saved_file", "It is also in slot {slot}. In your next game, just type {load} {slot}", &["slot"]),
    ("loaded", "Your code is loaded.", &[]),
    ("empty", "There is no code here.", &[]),
    ("too_long", "This is longer than any code.", &[]),
    ("bad_character", "Character {position} cannot be part of a code:", &["position"]),
    ("mistyped", "This code is mistyped.", &[]),
    ("mistyped_at", "You mistyped character {position}:", &["position"]),
    ("suggestion", "Did you mean:", &[]),
    ("missing_part", "Now type part {part} of {parts}.", &["part", "parts"]),
    ("mixed_parts", "These parts belong to different codes.", &[]),
    ("not_yours", "This code is not yours, or was altered.", &[]),
    ("too_new", "This code is from a newer version of the map.", &[]),
    ("too_old", "This code is from a version of the map that is no longer accepted.", &[]),
    ("already_loaded", "You have loaded once in this game already.", &[]),
    ("same_game", "This code was made in this game. Load it in your next one.", &[]),
    ("no_hero", "You have no hero.", &[]),
    ("dead_hero", "Load when your hero is alive.", &[]),
    ("too_many_heroes", "Not saved: you have more heroes than a code holds ({most}).", &["most"]),
    ("unlisted", "Not saved: a code cannot hold {name}.", &["name"]),
    ("does_not_fit", "Not saved: {field} does not fit in a code.", &["field"]),
    ("too_large", "This is too much for a code.", &[]),
    ("no_file", "There is no save in slot {slot} on this computer.", &["slot"]),
    ("altered_file", "The file of slot {slot} was altered or damaged.", &["slot"]),
    ("bad_slot", "The slots are 1 to {slots}.", &["slots"]),
    ("bad_name", "Your name has a character that this map cannot read.", &[]),
    ("no_hook", "This map has not set up its hooks for saving and loading.", &[]),
    ("vetoed", "{reason}", &["reason"]),
    ("incomplete", "Your code was loaded without {name}, which this map could not give you.", &["name"]),
    (
        "name_a_slot",
        "Your code was only partly loaded, so name a slot. To use a free one, type {save} {slot}",
        &["slot"],
    ),
    ("multiple_codes", "This line has more than one code.", &[]),
    (
        "reduced",
        "Your code has {name} {amount}, but this game allows less. Your saved code is unchanged.",
        &["name", "amount"],
    ),
    ("skipped", "Saved without {name}.", &["name"]),
    ("clamped", "Saved with the nearest {field} that fits in a code.", &["field"]),
    ("single_player", "Not saved: this map makes no codes in single player.", &[]),
    (
        "confirm_load",
        "Loading would replace your hero, which cannot be saved. To load all the same, load it again.",
        &[],
    ),
    (
        "previous_hero_kept",
        "The hero that you were playing is kept. To put it in a slot, type {restore} {number}",
        &["number"],
    ),
    (
        "displaced",
        "Slot {slot} held another save. To get that back, type {restore} {number}",
        &["slot", "number"],
    ),
    (
        "no_free_slot",
        "No slot is free. To replace slot 1, or another that you name, with this code, type {restore} {number} 1",
        &["number"],
    ),
    (
        "other_revision",
        "No slot was changed: this is a replay, or your slots were changed by another game.",
        &[],
    ),
    ("restored", "That code is now in slot {slot}. To load it, type {load} {slot}", &["slot"]),
    (
        "no_entry",
        "There is no replaced code {number} on this computer. To see those that there are, type {restore}",
        &["number"],
    ),
    ("no_history", "No code has been replaced on this computer.", &[]),
    ("no_saves", "There are no saves on this computer.", &[]),
    ("listed_slot", "Slot {slot}: {description}", &["slot", "description"]),
    (
        "listed_displaced",
        "    Before that: {description}. To get it back, type {restore} {number}",
        &["number", "description"],
    ),
    ("listed_entry", "{restore} {number}: {description}", &["number", "description"]),
    ("hero_with_level", "{hero}, level {level}", &["hero", "level"]),
    ("hero_with_experience", "{hero}, {experience} experience", &["hero", "experience"]),
    (
        "name_a_used_slot",
        "Your code was only partly loaded, so name a slot. None is free, so {save} {slot} replaces that slot.",
        &["slot"],
    ),
    ("unnamed_save", "Saved progress", &[]),
    ("damaged_save", "This file was altered or damaged.", &[]),
];
const MAX_MESSAGE_BYTES: usize = 400;
const MAX_PLACEHOLDER_COUNT: usize = 2;

/// A message, split at its placeholders.
pub(crate) struct Message {
    pub key: &'static str,
    /// The literal text before, between and after the placeholders.
    pub segments: [String; MAX_PLACEHOLDER_COUNT + 1],
    /// The 1-based index of the argument that is inserted after each segment, or 0 for none.
    pub placeholders: [i32; MAX_PLACEHOLDER_COUNT],
}

impl Message {
    /// Splits `text` at each `{name}` that is in `argument_names`. Returns `None` if `text` exceeds
    /// `MAX_MESSAGE_BYTES` or `MAX_PLACEHOLDER_COUNT`.
    fn parse(key: &'static str, text: &str, argument_names: &[&str]) -> Option<Self> {
        if text.len() > MAX_MESSAGE_BYTES {
            return None;
        }
        let mut message = Self { key, segments: Default::default(), placeholders: Default::default() };
        let mut remaining_text = text;
        let mut segment_index = 0;
        while let Some((span, argument_index)) = find_first_placeholder(remaining_text, argument_names) {
            *message.placeholders.get_mut(segment_index)? = argument_index;
            message.segments[segment_index] = remaining_text[..span.start].to_owned();
            remaining_text = &remaining_text[span.end..];
            segment_index += 1;
        }
        message.segments[segment_index] = remaining_text.to_owned();
        Some(message)
    }
}

/// Returns the byte range of the first placeholder in `text`, and its 1-based index in `argument_names`.
fn find_first_placeholder(text: &str, argument_names: &[&str]) -> Option<(std::ops::Range<usize>, i32)> {
    let matches = (1..).zip(argument_names).filter_map(|(argument_index, name)| {
        let placeholder = format!("{{{name}}}");
        let start = text.find(&placeholder)?;
        Some((start..start + placeholder.len(), argument_index))
    });
    matches.min_by_key(|(span, _)| span.start)
}

/// Returns every message: from `translations` (the `[warcraft.messages]` table) if present, else in English.
pub(crate) fn parse_messages(
    translations: &Node,
    commands: &Commands,
) -> Result<Vec<Message>, SchemaParseError> {
    translations.check_allowed_keys(&MESSAGES.map(|(key, ..)| key))?;
    let mut messages = Vec::new();
    for (key, english_text, argument_names) in MESSAGES {
        let translation = translations.get(key);
        let mut text = translation.map_or(Ok(english_text), Node::get_text)?.to_owned();
        for (command_key, command) in commands.iter() {
            text = text.replace(&format!("{{{command_key}}}"), command);
        }
        let Some(message) = Message::parse(key, &text, argument_names) else {
            let node = translation.unwrap_or(translations);
            return node.report_error("a message may have at most 400 bytes and two placeholders in braces");
        };
        messages.push(message);
    }
    Ok(messages)
}
