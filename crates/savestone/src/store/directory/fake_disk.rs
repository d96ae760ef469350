//! A simulated disk for tests, which can fail at any call and can list the states that a power cut may leave.
//!
//! File contents are durable only after `sync_file`, and directory entries only after `sync_directory`. A
//! file is identified by its inode, which is an index into `DiskContents::inodes`.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::sync::{Arc, Mutex, MutexGuard};

use bytes::Bytes;

use super::disk::{DirectoryLock, Disk, is_busy_on_windows};

/// `EIO`, which a read reports as a failure of the medium.
pub const IO_ERROR: i32 = 5;

/// Returns what a power cut leaves of a file's unsynced bytes.
type PowerLossEffect = fn(&[u8]) -> Vec<u8>;
/// Names with their new inode, or `None` for a removal. A power cut keeps or undoes one change atomically.
type DirectoryChange = Vec<(String, Option<usize>)>;

#[derive(Clone, Default)]
struct Inode {
    bytes: Vec<u8>,
    is_synced: bool,
}

#[derive(Clone, Default)]
pub struct DiskContents {
    /// Every file that was ever created, including deleted ones.
    inodes: Vec<Inode>,
    synced_entries: BTreeMap<String, usize>,
    unsynced_changes: Vec<DirectoryChange>,
}

#[derive(Clone, Default)]
pub struct DiskState {
    pub contents: DiskContents,
    /// The name of each call so far, with the contents before it.
    pub calls: Vec<(&'static str, DiskContents)>,
    /// The indices of the calls that fail, and their OS error code. A failed write leaves half of its bytes.
    pub failing_calls: Option<(std::ops::Range<usize>, i32)>,
    /// The index of a call that reports success but has no effect.
    pub skipped_call: Option<usize>,
    /// Whether hard links are unsupported, as on FAT.
    pub has_no_links: bool,
}

#[derive(Clone, Default)]
pub struct FakeDisk(Arc<Mutex<DiskState>>);

fn apply_change(entries: &mut BTreeMap<String, usize>, change: &DirectoryChange) {
    for (name, inode) in change {
        match inode {
            Some(inode) => entries.insert(name.clone(), *inode),
            None => entries.remove(name),
        };
    }
}

impl DiskContents {
    /// Returns the inode of each name, as a running process sees them.
    fn list_entries(&self) -> BTreeMap<String, usize> {
        let mut entries = self.synced_entries.clone();
        for change in &self.unsynced_changes {
            apply_change(&mut entries, change);
        }
        entries
    }

    fn find_inode(&self, name: &str) -> io::Result<usize> {
        self.list_entries().get(name).copied().ok_or_else(|| ErrorKind::NotFound.into())
    }

    /// Returns the bytes of each file by name.
    pub fn read_all_files(&self) -> BTreeMap<String, Vec<u8>> {
        self.list_entries()
            .into_iter()
            .map(|(name, inode)| (name, self.inodes[inode].bytes.clone()))
            .collect()
    }

    /// Durably replaces the bytes of the existing file `name`.
    pub fn overwrite_file(&mut self, name: &str, bytes: &[u8]) {
        let inode = self.find_inode(name).unwrap();
        self.inodes[inode] = Inode { bytes: bytes.to_vec(), is_synced: true };
    }

    /// Returns the contents after a power cut that keeps `unsynced_changes[index]` if bit `index` of
    /// `kept_mask` is set, and applies `effect` to every unsynced file.
    fn simulate_power_cut(&self, kept_mask: u32, effect: PowerLossEffect) -> Self {
        let mut synced_entries = self.synced_entries.clone();
        for (index, change) in self.unsynced_changes.iter().enumerate() {
            if kept_mask >> index & 1 == 1 {
                apply_change(&mut synced_entries, change);
            }
        }
        let mut inodes = self.inodes.clone();
        for inode in inodes.iter_mut().filter(|inode| !inode.is_synced) {
            *inode = Inode { bytes: effect(&inode.bytes), is_synced: true };
        }
        Self { inodes, synced_entries, unsynced_changes: Vec::new() }
    }

    /// Returns every state that a power cut may leave: any subset of the unsynced directory changes, with the
    /// unsynced bytes kept, lost, truncated or zero-filled.
    pub fn list_power_cut_states(&self) -> Vec<Self> {
        let effects: [PowerLossEffect; 4] = [
            <[u8]>::to_vec,
            |_| Vec::new(),
            |bytes| bytes[..bytes.len() / 2].to_vec(),
            |bytes| vec![0; bytes.len()],
        ];
        let kept_masks = 0..1 << self.unsynced_changes.len();
        kept_masks
            .flat_map(|kept_mask| effects.map(|effect| self.simulate_power_cut(kept_mask, effect)))
            .collect()
    }
}

impl FakeDisk {
    pub fn new(state: DiskState) -> Self {
        Self(Arc::new(Mutex::new(state)))
    }

    pub fn lock_state(&self) -> MutexGuard<'_, DiskState> {
        self.0.lock().unwrap()
    }

    /// Records a call, and runs `operation` unless the state says that the call fails or is skipped.
    fn run_call<T>(
        &self,
        call_name: &'static str,
        operation: impl FnOnce(&mut DiskContents) -> io::Result<T>,
    ) -> io::Result<T> {
        let state = &mut *self.lock_state();
        let call_index = state.calls.len();
        state.calls.push((call_name, state.contents.clone()));
        if let Some((call_indices, error_code)) = &state.failing_calls
            && call_indices.contains(&call_index)
        {
            if call_name == "write" {
                operation(&mut state.contents)?;
                if let Some(inode) = state.contents.inodes.last_mut() {
                    inode.bytes.truncate(inode.bytes.len() / 2);
                }
            }
            if call_name == "read" && *error_code == IO_ERROR {
                return Err(ErrorKind::InvalidData.into());
            }
            return Err(io::Error::from_raw_os_error(*error_code));
        }
        if state.skipped_call == Some(call_index) {
            return operation(&mut state.contents.clone());
        }
        operation(&mut state.contents)
    }
}

impl DirectoryLock for () {
    fn get_temp_suffix(&self) -> &str {
        ""
    }
}

impl Disk for FakeDisk {
    type Lock = ();
    type File = usize;

    fn lock(&self) -> io::Result<()> {
        self.run_call("lock", |_| Ok(()))
    }

    fn read(&self, name: &str, max_bytes: u64) -> io::Result<(Vec<u8>, u64)> {
        self.run_call("read", |disk| {
            let bytes = &disk.inodes[disk.find_inode(name)?].bytes;
            Ok((bytes[..max_bytes.min(bytes.len() as u64) as usize].to_vec(), bytes.len() as u64))
        })
    }

    fn write(&self, name: &str, pieces: &[Bytes]) -> io::Result<usize> {
        self.run_call("write", |disk| {
            // As on a real disk, a write to an existing name changes the file under all its names.
            let file = disk.find_inode(name).unwrap_or(disk.inodes.len());
            if file == disk.inodes.len() {
                disk.inodes.push(Default::default());
                disk.unsynced_changes.push(vec![(name.to_owned(), Some(file))]);
            }
            disk.inodes[file] = Inode { bytes: pieces.concat(), is_synced: false };
            Ok(file)
        })
    }

    fn sync_file(&self, file: usize) -> io::Result<()> {
        self.run_call("sync", |disk| {
            disk.inodes[file].is_synced = true;
            Ok(())
        })
    }

    fn link(&self, from: &str, to: &str) -> io::Result<()> {
        let has_no_links = self.lock_state().has_no_links;
        self.run_call("link", |disk| {
            let file = disk.find_inode(from)?;
            if has_no_links {
                return Err(ErrorKind::Unsupported.into());
            }
            if disk.find_inode(to).is_ok() {
                return Err(ErrorKind::AlreadyExists.into());
            }
            disk.unsynced_changes.push(vec![(to.to_owned(), Some(file))]);
            Ok(())
        })
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        self.run_call("rename", |disk| {
            let file = disk.find_inode(from)?;
            disk.unsynced_changes.push(vec![(from.to_owned(), None), (to.to_owned(), Some(file))]);
            Ok(())
        })
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        self.run_call("remove", |disk| {
            disk.find_inode(name)?;
            disk.unsynced_changes.push(vec![(name.to_owned(), None)]);
            Ok(())
        })
    }

    fn sync_directory(&self) -> io::Result<()> {
        self.run_call("sync_directory", |disk| {
            disk.synced_entries = disk.list_entries();
            disk.unsynced_changes.clear();
            Ok(())
        })
    }

    fn list(&self) -> io::Result<Vec<String>> {
        self.run_call("list", |disk| Ok(disk.list_entries().into_keys().collect()))
    }

    fn resolve_symlink(&self, _: &str) -> Option<(Self, String)> {
        None
    }

    fn read_attributes(&self, _: &str) -> Option<String> {
        None
    }

    fn get_free_space(&self) -> io::Result<u64> {
        Err(ErrorKind::Unsupported.into())
    }

    fn is_busy(&self, error: &io::Error) -> bool {
        is_busy_on_windows(error)
    }
}
