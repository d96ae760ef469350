//! Finds the standard heroes and items that a Warcraft III map's shops and script refer to.
//!
//! A *standard* object comes with the game, and a *raw code* is its four-character id. The World Editor
//! compiles placed units, placed items, drop tables and triggers into the map's script, where each raw code is
//! in quotes. A quoted word that only resembles a raw code adds an unused catalog entry, which is harmless.

use std::collections::BTreeSet;

use super::objects::Object;
use super::standard::{HEROES, ITEMS, MARKETPLACE, SHOPS};

/// The fields of a unit type that list what it sells or trains.
const STOCK_FIELDS: [&str; 4] = ["usei", "umki", "useu", "utra"];
/// Starts the names of the functions with which a script picks any item of a level or a class.
const RANDOM_ITEM_FUNCTION: &[u8] = b"ChooseRandomItem";

/// The raw codes of the standard objects that a map refers to, in alphabetical order.
pub(super) struct References {
    pub heroes: Vec<&'static str>,
    pub items: Vec<&'static str>,
    /// Whether the map can give any standard item, in which case `items` has them all.
    pub has_random_items: bool,
}

/// Returns each text of four bytes that is between equal quotes in `script`.
fn list_quoted_raw_codes(script: &[u8]) -> impl Iterator<Item = &str> {
    let quoted_windows =
        script.windows(6).filter(|window| b"'\"".contains(&window[0]) && window[5] == window[0]);
    quoted_windows.filter_map(|window| str::from_utf8(&window[1..5]).ok())
}

/// Returns the default stock of the standard unit type `base_id`, except for the fields that `unit` replaces.
fn list_inherited_stock<'a>(base_id: &'a str, unit: Option<&'a Object>) -> impl Iterator<Item = &'a str> {
    let is_inherited = move |field: &str| unit.is_none_or(|unit| !unit.has_field(field));
    let shops = SHOPS.iter().filter(move |(id, field, _)| *id == base_id && is_inherited(field));
    shops.flat_map(|(.., stock)| stock.split(' '))
}

/// `units` is the map's unit data, and `scripts` are the contents of its script files.
pub(super) fn find_references(units: &[Object], scripts: &[&[u8]]) -> References {
    let mut raw_codes: BTreeSet<&str> =
        scripts.iter().flat_map(|script| list_quoted_raw_codes(script)).collect();
    for unit in units {
        raw_codes.extend(STOCK_FIELDS.iter().flat_map(|field| unit.list_raw_codes(field)));
        raw_codes.extend(list_inherited_stock(&unit.base_id, Some(unit)));
    }
    for (shop_id, ..) in SHOPS {
        if raw_codes.contains(shop_id) && units.iter().all(|unit| unit.id != shop_id) {
            raw_codes.extend(list_inherited_stock(shop_id, None));
        }
    }
    let picks_random_item = |script: &&[u8]| {
        script.windows(RANDOM_ITEM_FUNCTION.len()).any(|window| window == RANDOM_ITEM_FUNCTION)
    };
    let has_random_items = raw_codes.contains(MARKETPLACE) || scripts.iter().any(picks_random_item);
    References {
        heroes: HEROES.split(' ').filter(|id| raw_codes.contains(id)).collect(),
        items: ITEMS.split(' ').filter(|id| has_random_items || raw_codes.contains(id)).collect(),
        has_random_items,
    }
}
