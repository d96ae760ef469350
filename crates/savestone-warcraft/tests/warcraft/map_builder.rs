//! Writes the binary files of a map for the import tests: object data, and an uncompressed MPQ archive.
//!
//! A Warcraft III map (`.w3x`) is an archive in Blizzard's MPQ format. Its *object data* lists the map's unit
//! (`.w3u`) or item (`.w3t`) types: standard ones that it modifies, then custom ones. Each has a
//! four-character id and *modifications*, which are a field id, a value type, a value and an end marker. The
//! field `unam` is the name.

use std::collections::BTreeMap;

/// The contents of a map's files, by name.
pub type Files = BTreeMap<&'static str, Vec<u8>>;

/// An object's base id, its custom id (empty for a modified standard object), and its name, if it sets one.
pub type ObjectSpec<'a> = (&'a str, &'a str, Option<&'a str>);

/// An entry of the MPQ block table, which locates one file.
pub struct BlockEntry {
    offset: u32,
    pub stored_size: u32,
    pub uncompressed_size: u32,
    pub flags: u32,
}

pub const FLAG_IMPLODED: u32 = 0x100;
pub const FLAG_COMPRESSED: u32 = 0x200;
pub const FLAG_SINGLE_UNIT: u32 = 0x0100_0000;
const FLAG_EXISTS: u32 = 0x8000_0000;

/// The size of the header that precedes the archive in a map file.
pub const MAP_HEADER_BYTES: usize = 512;
const MPQ_HEADER_BYTES: u32 = 32;
const TABLE_ENTRY_BYTES: u32 = 16;
const HASH_ENTRY_COUNT: usize = 16;
const EMPTY_HASH_ENTRY: [u32; 4] = [u32::MAX; 4];

/// Returns a `.w3u` or `.w3t` file. Each object also has an integer and a string that are not its name.
pub fn build_object_data(version: u32, objects: &[ObjectSpec]) -> Vec<u8> {
    let mut bytes = version.to_le_bytes().to_vec();
    for is_custom in [false, true] {
        let table: Vec<_> =
            objects.iter().filter(|(_, custom_id, _)| custom_id.is_empty() != is_custom).collect();
        bytes.extend((table.len() as u32).to_le_bytes());
        for (base_id, custom_id, name) in table {
            bytes.extend(format!("{base_id}{custom_id:\0<4}").bytes());
            if version == 3 {
                // One set of modifications, with no flags.
                bytes.extend([1, 0, 0, 0, 0, 0, 0, 0]);
            }
            let modification_count = 2 + u32::from(name.is_some());
            bytes.extend(modification_count.to_le_bytes());
            bytes.extend(b"igol\0\0\0\0\x05\0\0\0\0\0\0\0ifil\x03\0\0\0a.mdl\0\0\0\0\0");
            if let Some(name) = name {
                bytes.extend(format!("unam\x03\0\0\0{name}\0{base_id}").bytes());
            }
        }
    }
    bytes
}

/// An object's base id, its custom id, and the field id and value of each of its string modifications.
pub type StringFields<'a> = (&'a str, &'a str, &'a [(&'a str, &'a str)]);

/// Returns a `.w3u` file with custom `objects`, or a `.w3a` file if `has_levels`.
pub fn build_custom_objects(objects: &[StringFields], has_levels: bool) -> Vec<u8> {
    let mut bytes = [2, 0, objects.len() as u32].map(u32::to_le_bytes).concat();
    let level_and_data_column = if has_levels { "\x01\0\0\0\0\0\0\0" } else { "" };
    for (base_id, custom_id, fields) in objects {
        bytes.extend(format!("{base_id}{custom_id}").bytes());
        bytes.extend((fields.len() as u32).to_le_bytes());
        for (field_id, value) in *fields {
            bytes.extend(format!("{field_id}\x03\0\0\0{level_and_data_column}{value}\0\0\0\0\0").bytes());
        }
    }
    bytes
}

/// Selects one of MPQ's four string hash functions.
#[derive(Clone, Copy)]
enum HashType {
    TableIndex,
    NameA,
    NameB,
    EncryptionKey,
}

/// MPQ's string hash and table cipher, which share one table of pseudorandom numbers.
struct MpqCipher {
    table: [u32; 0x500],
}

impl MpqCipher {
    fn new() -> Self {
        let mut seed = 0x0010_0001u32;
        let mut generate_u16 = || {
            seed = (seed * 125 + 3) % 0x002a_aaab;
            seed & 0xffff
        };
        let mut table = [0; 0x500];
        for column in 0..0x100 {
            for row in 0..5 {
                table[0x100 * row + column] = generate_u16() << 16 | generate_u16();
            }
        }
        Self { table }
    }

    fn hash_string(&self, text: &str, hash_type: HashType) -> u32 {
        let mut hash = 0x7fed_7fedu32;
        let mut seed = 0xeeee_eeeeu32;
        for byte in text.to_ascii_uppercase().bytes() {
            hash = self.table[0x100 * hash_type as usize + usize::from(byte)] ^ hash.wrapping_add(seed);
            seed = seed.wrapping_mul(33).wrapping_add(hash).wrapping_add(3 + u32::from(byte));
        }
        hash
    }

    fn encrypt_table(&self, words: &[u32], table_name: &str) -> Vec<u8> {
        let mut key = self.hash_string(table_name, HashType::EncryptionKey);
        let mut seed = 0xeeee_eeeeu32;
        let mut bytes = Vec::new();
        for &word in words {
            seed = seed.wrapping_add(self.table[0x400 + (key & 0xff) as usize]);
            bytes.extend((word ^ key.wrapping_add(seed)).to_le_bytes());
            key = (!key << 21).wrapping_add(0x1111_1111) | key >> 11;
            seed = seed.wrapping_mul(33).wrapping_add(word).wrapping_add(3);
        }
        bytes
    }
}

/// Returns a valid `.w3x` file that contains `files`.
pub fn build_archive(files: &Files) -> Vec<u8> {
    build_modified_archive(files, |_| {})
}

/// Returns a `.w3x` file that contains `files`, after calling `modify_block` on each file's block entry.
pub fn build_modified_archive(files: &Files, modify_block: fn(&mut BlockEntry)) -> Vec<u8> {
    let cipher = MpqCipher::new();
    let mut hash_table = [EMPTY_HASH_ENTRY; HASH_ENTRY_COUNT];
    let mut block_table = Vec::new();
    let mut file_data = Vec::<u8>::new();
    for (block_index, (name, contents)) in (0..).zip(files) {
        let mut hash_index = cipher.hash_string(name, HashType::TableIndex) as usize % HASH_ENTRY_COUNT;
        while hash_table[hash_index] != EMPTY_HASH_ENTRY {
            hash_index = (hash_index + 1) % HASH_ENTRY_COUNT;
        }
        hash_table[hash_index] = [
            cipher.hash_string(name, HashType::NameA),
            cipher.hash_string(name, HashType::NameB),
            0,
            block_index,
        ];
        let mut block = BlockEntry {
            offset: MPQ_HEADER_BYTES + file_data.len() as u32,
            stored_size: contents.len() as u32,
            uncompressed_size: contents.len() as u32,
            flags: FLAG_EXISTS,
        };
        modify_block(&mut block);
        block_table.extend([block.offset, block.stored_size, block.uncompressed_size, block.flags]);
        file_data.extend(contents);
    }
    let file_count = files.len() as u32;
    let hash_table_offset = MPQ_HEADER_BYTES + file_data.len() as u32;
    let block_table_offset = hash_table_offset + TABLE_ENTRY_BYTES * HASH_ENTRY_COUNT as u32;
    let archive_size = block_table_offset + TABLE_ENTRY_BYTES * file_count;
    let version_and_sector_shift = 3 << 16;
    let mpq_header = [
        u32::from_le_bytes(*b"MPQ\x1a"),
        MPQ_HEADER_BYTES,
        archive_size,
        version_and_sector_shift,
        hash_table_offset,
        block_table_offset,
        HASH_ENTRY_COUNT as u32,
        file_count,
    ];
    let mut bytes = b"HM3W".to_vec();
    bytes.resize(MAP_HEADER_BYTES, 0);
    bytes.extend(mpq_header.into_iter().flat_map(u32::to_le_bytes));
    bytes.extend(file_data);
    bytes.extend(cipher.encrypt_table(&hash_table.concat(), "(hash table)"));
    bytes.extend(cipher.encrypt_table(&block_table, "(block table)"));
    bytes
}
