//! The save implementations that are compared: Savestone, and each peer format with each compressor.
//!
//! A peer saves as durably as Savestone does: write a temporary file, fsync, rename, fsync the directory.
//!
//! A *peer* is another serialization library. `Saves` is Savestone's handle to a directory of named saves,
//! called slots; it keeps a replaced file as a backup. `slots.rs` times each `SaveBackend`.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use rkyv::api::high::{HighDeserializer, HighSerializer, HighValidator};
use rkyv::rancor::Error as RkyvError;
use rkyv::ser::allocator::ArenaHandle;
use rkyv::util::AlignedVec;
use savestone::Saves;

/// A type that every format can save.
pub trait Workload:
    PartialEq
    + serde::Serialize
    + serde::de::DeserializeOwned
    + bitcode::Encode
    + bitcode::DecodeOwned
    + savefile::Savefile
    + for<'a> rkyv::Serialize<HighSerializer<AlignedVec, ArenaHandle<'a>, RkyvError>>
    + rkyv::Archive<
        Archived: for<'a> rkyv::bytecheck::CheckBytes<HighValidator<'a, RkyvError>>
                      + rkyv::Deserialize<Self, HighDeserializer<RkyvError>>,
    >
{
}

/// Saves and loads one value in one file.
pub trait SaveBackend<T> {
    fn get_name(&self) -> String;
    fn save(&self, value: &T);
    fn load(&self) -> T;
    fn get_file_path(&self) -> PathBuf;

    fn get_file_size(&self) -> u64 {
        self.get_file_path().metadata().unwrap().len()
    }
}

impl<T: Workload> SaveBackend<T> for Saves {
    fn get_name(&self) -> String {
        "savestone".to_owned()
    }

    fn save(&self, value: &T) {
        // The random number makes each file differ from the previous one, so the backup is never skipped.
        Saves::save(self, "slot", &(fastrand::u32(..), value)).unwrap();
    }

    fn load(&self) -> T {
        Saves::load::<(u32, T)>(self, "slot").unwrap().1
    }

    fn get_file_path(&self) -> PathBuf {
        Path::new(self.location()).join("slot.save")
    }
}

#[derive(Debug, Clone, Copy)]
enum Format {
    Bitcode,
    Postcard,
    Rkyv,
    Savefile,
}

#[derive(Clone, Copy)]
enum Compressor {
    Raw,
    Lz4,
    Zstd3,
    ThreadedZstd1,
}

pub struct Peer {
    format: Format,
    compressor: Compressor,
    directory: PathBuf,
}

/// Returns every combination of format and compressor, each with its own subdirectory of `directory`.
pub fn create_all(directory: &Path) -> Vec<Peer> {
    let mut peers = Vec::new();
    for format in [Format::Bitcode, Format::Postcard, Format::Rkyv, Format::Savefile] {
        for compressor in [Compressor::Raw, Compressor::Lz4, Compressor::Zstd3, Compressor::ThreadedZstd1] {
            let directory = directory.join(format!("peer{}", peers.len()));
            fs::create_dir_all(&directory).unwrap();
            peers.push(Peer { format, compressor, directory });
        }
    }
    peers
}

/// Returns only bitcode with zstd 3.
pub fn create_baseline(directory: &Path) -> Vec<Peer> {
    let mut peers = create_all(directory);
    peers.retain(|peer| matches!((peer.format, peer.compressor), (Format::Bitcode, Compressor::Zstd3)));
    peers
}

impl Peer {
    fn compress_and_store(&self, bytes: &[u8]) {
        match self.compressor {
            Compressor::Raw => self.write_durably(bytes),
            Compressor::Lz4 => self.write_durably(&lz4_flex::block::compress_prepend_size(bytes)),
            Compressor::Zstd3 => self.write_durably(&zstd::bulk::compress(bytes, 3).unwrap()),
            Compressor::ThreadedZstd1 => {
                let mut compressor = zstd::bulk::Compressor::new(1).unwrap();
                let core_count = std::thread::available_parallelism().unwrap().get() as u32;
                compressor.set_parameter(zstd::zstd_safe::CParameter::NbWorkers(core_count)).unwrap();
                self.write_durably(&compressor.compress(bytes).unwrap());
            }
        }
    }

    fn write_durably(&self, bytes: &[u8]) {
        let temp_path = self.directory.join("temp");
        let mut file = File::create(&temp_path).unwrap();
        file.write_all(bytes).unwrap();
        file.sync_all().unwrap();
        fs::rename(temp_path, self.directory.join("slot")).unwrap();
        File::open(&self.directory).unwrap().sync_all().unwrap();
    }
}

impl<T: Workload> SaveBackend<T> for Peer {
    fn get_name(&self) -> String {
        let compressor = ["raw", "lz4", "zstd 3", "threaded zstd 1"][self.compressor as usize];
        format!("{:?}, {compressor}", self.format).to_lowercase()
    }

    fn save(&self, value: &T) {
        match self.format {
            Format::Bitcode => self.compress_and_store(&bitcode::encode(value)),
            Format::Postcard => self.compress_and_store(&postcard::to_stdvec(value).unwrap()),
            Format::Rkyv => self.compress_and_store(&rkyv::to_bytes::<RkyvError>(value).unwrap()),
            Format::Savefile => self.compress_and_store(&savefile::save_to_mem(0, value).unwrap()),
        }
    }

    fn load(&self) -> T {
        let stored = fs::read(self.directory.join("slot")).unwrap();
        let bytes = match self.compressor {
            Compressor::Raw => stored,
            Compressor::Lz4 => lz4_flex::block::decompress_size_prepended(&stored).unwrap(),
            Compressor::Zstd3 | Compressor::ThreadedZstd1 => {
                let size = zstd::zstd_safe::get_frame_content_size(&stored).unwrap().unwrap();
                zstd::bulk::decompress(&stored, size as usize).unwrap()
            }
        };
        match self.format {
            Format::Bitcode => bitcode::decode(&bytes).unwrap(),
            Format::Postcard => postcard::from_bytes(&bytes).unwrap(),
            Format::Rkyv => rkyv::from_bytes::<T, RkyvError>(&bytes).unwrap(),
            Format::Savefile => savefile::load_from_mem(&bytes, 0).unwrap(),
        }
    }

    fn get_file_path(&self) -> PathBuf {
        self.directory.join("slot")
    }
}
