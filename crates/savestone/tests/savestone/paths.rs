//! Paths and file attributes that platforms treat differently.

use std::fs;
use std::path::Path;

use savestone::{Error, Saves};

fn list_file_names(directory: &Path) -> Vec<String> {
    let names =
        fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| !name.starts_with('.')).collect()
}

#[test]
fn long_and_non_ascii_paths_work() {
    let root = tempfile::tempdir().unwrap();
    // Windows limits a path to 260 characters, unless it has a special prefix.
    let directory =
        (0..6).fold(root.path().to_owned(), |path, _| path.join("Сохранения 存档 ".repeat(4) + "ä"));
    let slot = "Überfahrt 🐉 ".repeat(9) + "終";
    let saves = Saves::open(&directory).unwrap();
    for value in 0..6u8 {
        saves.save(&slot, &value).unwrap();
    }
    let saves = Saves::open(&directory).unwrap();
    assert_eq!(saves.list().unwrap()[0].name, slot);
    assert_eq!(saves.load::<u8>(&slot).unwrap(), 5);
    assert_eq!(saves.list_history(&slot).unwrap().len(), 3);
    saves.delete(&slot).unwrap();
    assert_eq!(list_file_names(&directory), [""; 0]);
}

#[test]
fn read_only_files_are_replaced_rotated_and_deleted() {
    let directory = tempfile::tempdir().unwrap();
    let saves = Saves::open(&directory).unwrap();
    // Copying a directory from a disc, or restoring it from a backup, has this effect.
    let make_files_read_only = || {
        fs::write(directory.path().join(".savestone-spare"), "left by a crash").unwrap();
        for entry in fs::read_dir(&directory).unwrap() {
            let path = entry.unwrap().path();
            let mut permissions = fs::metadata(&path).unwrap().permissions();
            permissions.set_readonly(true);
            fs::set_permissions(path, permissions).unwrap();
        }
    };
    for value in 0..6u8 {
        saves.save("quick", &value).unwrap();
        make_files_read_only();
    }
    saves.finish().unwrap();
    assert_eq!(saves.load::<u8>("quick").unwrap(), 5);
    assert_eq!(saves.list_history("quick").unwrap().len(), 3);
    saves.delete("quick").unwrap();
    assert_eq!(list_file_names(directory.path()), [""; 0]);
}

#[test]
fn name_in_another_case_never_reaches_the_slot_and_a_rename_changes_the_case() {
    let directory = tempfile::tempdir().unwrap();
    let saves = Saves::open(&directory).unwrap();
    saves.save("Élan", &1u8).unwrap();
    saves.save("Élan", &2u8).unwrap();
    assert!(matches!(saves.save("éLAN", &3u8), Err(Error::BadName { .. })));
    assert!(matches!(saves.load::<u8>("éLAN"), Err(Error::BadName { .. })));
    assert!(matches!(saves.delete("éLAN"), Err(Error::BadName { .. })));

    saves.rename("Élan", "éLAN").unwrap();
    assert_eq!(saves.load::<u8>("éLAN").unwrap(), 2);
    let file_names = list_file_names(directory.path());
    assert!(
        file_names.len() == 2 && file_names.iter().all(|name| name.starts_with("éLAN.save")),
        "{file_names:?}"
    );
}

#[test]
fn game_and_each_account_have_their_own_directory_in_the_data_directory() {
    let game = format!("Savestone test {:x}", fastrand::u64(..));
    let game_directory = dirs::data_dir().unwrap().join(&game);
    let all_saves = [
        Saves::for_game(&game),
        Saves::for_account(&game, 76561197960265729u64),
        Saves::for_account(&game, "guest"),
    ];
    let all_saves = all_saves.map(Result::unwrap);
    for (value, saves) in (0u8..).zip(&all_saves) {
        saves.save("quick", &value).unwrap();
    }
    let values = ["saves", "accounts/76561197960265729", "accounts/guest"]
        .map(|path| Saves::open(game_directory.join(path)).and_then(|saves| saves.load::<u8>("quick")).ok());
    fs::remove_dir_all(game_directory).unwrap();
    assert_eq!(values, [Some(0), Some(1), Some(2)]);
    assert!(matches!(Saves::for_account(&game, "../guest"), Err(Error::BadName { .. })));
}
