//! Interns the field and variant names of a `Value`, so that many structs share one allocation per name.
//!
//! The cache is thread-local and direct-mapped. A collision only costs an allocation.

use std::cell::RefCell;
use std::fmt;
use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::fast::FixedState;
use serde::de::{Deserialize, Deserializer, Visitor};

const CACHE_SIZE: usize = 1024;
const MAX_INTERNED_LENGTH: usize = 100;

pub(crate) struct Name(pub Arc<str>);

impl Name {
    pub fn new(text: &str) -> Self {
        thread_local! {
            static NAME_CACHE: RefCell<[Option<Arc<str>>; CACHE_SIZE]> =
                const { RefCell::new([const { None }; CACHE_SIZE]) };
        }
        if text.len() > MAX_INTERNED_LENGTH {
            return Self(text.into());
        }
        Self(NAME_CACHE.with_borrow_mut(|names| {
            match &mut names[FixedState::default().hash_one(text) as usize % CACHE_SIZE] {
                Some(name) if **name == *text => name.clone(),
                slot => slot.insert(text.into()).clone(),
            }
        }))
    }
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct NameVisitor;
        impl Visitor<'_> for NameVisitor {
            type Value = Name;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a name")
            }

            fn visit_str<E>(self, text: &str) -> Result<Name, E> {
                Ok(Name::new(text))
            }
        }
        deserializer.deserialize_str(NameVisitor)
    }
}
