//! Converts Rust errors to JavaScript errors, which `SavestoneError` in `bindings/js/src/errors.ts` describes.

use std::fmt::Display;

use js_sys::Object;
use serde_json::{Value as Json, json};
use wasm_bindgen::{JsCast, JsValue};

use crate::to_js::convert_json_to_js;

/// The code of an argument that has an unsupported type or an invalid value.
#[cfg(any(feature = "saves", feature = "schemas"))]
const INVALID_ARGUMENT: u16 = 400;

/// An error that JavaScript receives as an exception.
pub struct Exception(JsValue);

pub type Result<T> = std::result::Result<T, Exception>;

impl Exception {
    /// Creates an `Error` that has `code`, and each property of `details` that is not null.
    pub fn new(message: impl Display, code: u16, mut details: Json) -> Self {
        if let Json::Object(properties) = &mut details {
            properties.retain(|_, value| !value.is_null());
        }
        details["code"] = code.into();
        let error = js_sys::Error::new(&message.to_string());
        error.set_name("SavestoneError");
        Self(Object::assign(&error, convert_json_to_js(details).unchecked_ref()).into())
    }

    #[cfg(any(feature = "saves", feature = "schemas"))]
    pub fn from_invalid_argument(message: impl Display) -> Self {
        Self::new(message, INVALID_ARGUMENT, json!({}))
    }
}

impl From<Exception> for JsValue {
    fn from(exception: Exception) -> Self {
        exception.0
    }
}

#[cfg(any(feature = "codes", feature = "schemas"))]
impl From<savestone_code::SchemaError> for Exception {
    fn from(error: savestone_code::SchemaError) -> Self {
        use savestone_code::SchemaError;
        let details = match &error {
            SchemaError::InvalidSchema { line, column, .. } => json!({"line": line, "column": column}),
            SchemaError::Breaking { reason, .. } => json!({"path": reason.path}),
            _ => json!({}),
        };
        Self::new(&error, error.get_code(), details)
    }
}

#[cfg(feature = "codes")]
impl From<savestone_code::CodeError> for Exception {
    fn from(error: savestone_code::CodeError) -> Self {
        Self::new(
            &error,
            error.get_code(),
            json!({"position": error.position(), "suggestion": error.suggestion()}),
        )
    }
}

#[cfg(feature = "codes")]
impl From<savestone_code::ValueError> for Exception {
    fn from(error: savestone_code::ValueError) -> Self {
        Self::new(&error, error.get_code(), json!({"path": error.path}))
    }
}

#[cfg(feature = "schemas")]
impl From<savestone_warcraft::Error> for Exception {
    fn from(error: savestone_warcraft::Error) -> Self {
        const UNSUPPORTED_BY_WARCRAFT: u16 = 401;
        const INVALID_MAP: u16 = 402;
        match error {
            savestone_warcraft::Error::Schema(error) => error.into(),
            savestone_warcraft::Error::Map { .. } => Self::new(error, INVALID_MAP, json!({})),
            _ => Self::new(error, UNSUPPORTED_BY_WARCRAFT, json!({})),
        }
    }
}

#[cfg(feature = "saves")]
impl From<savestone::Error> for Exception {
    fn from(error: savestone::Error) -> Self {
        use savestone::Error::{Damaged, NotFound};
        let details = match &error {
            Damaged { good_backup, .. } | NotFound { good_backup, .. } => {
                json!({"hasGoodBackup": good_backup.is_some()})
            }
            _ => json!({}),
        };
        Self::new(&error, error.get_code(), details)
    }
}

#[cfg(feature = "saves")]
impl From<savestone::EditError> for Exception {
    fn from(error: savestone::EditError) -> Self {
        savestone::Error::from(error).into()
    }
}
