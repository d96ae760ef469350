//! In a browser, exports the file of a slot (a named save) as a download, and imports one through a file
//! picker.

use js_sys::{Array, Promise, Uint8Array};
use send_wrapper::SendWrapper;
use wasm_bindgen::{JsCast, JsValue, closure::Closure};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, HtmlAnchorElement, HtmlInputElement, Url, Window};

use super::setup::Saves;
use crate::error::{Error, Result};

/// The time for which a download's object URL stays valid, because the browser may start to read it late.
const OBJECT_URL_LIFETIME_MILLISECONDS: i32 = 60_000;

fn get_window() -> Result<Window, JsValue> {
    web_sys::window().ok_or_else(|| "there is no document, as in a worker".into())
}

fn create_element<T: JsCast>(tag: &str) -> Result<T, JsValue> {
    Ok(get_window()?
        .document()
        .ok_or("there is no document, as in a worker")?
        .create_element(tag)?
        .unchecked_into())
}

fn make_error_mapper(action: &'static str, slot: &str) -> impl FnOnce(JsValue) -> Error {
    move |error| Error::Store {
        action,
        location: slot.to_owned(),
        error: std::io::Error::other(format!("{error:?}")),
    }
}

fn start_download(name: &str, bytes: &[u8]) -> Result<(), JsValue> {
    let url = Url::create_object_url_with_blob(&Blob::new_with_u8_array_sequence(&Array::of1(
        &Uint8Array::from(bytes),
    ))?)?;
    let link: HtmlAnchorElement = create_element("a")?;
    link.set_href(&url);
    link.set_download(name);
    link.click();
    let revoke_url = Closure::once_into_js(move || _ = Url::revoke_object_url(&url));
    get_window()?.set_timeout_with_callback_and_timeout_and_arguments_0(
        revoke_url.unchecked_ref(),
        OBJECT_URL_LIFETIME_MILLISECONDS,
    )?;
    Ok(())
}

async fn read_picked_file() -> Result<Option<Vec<u8>>, JsValue> {
    let input: HtmlInputElement = create_element("input")?;
    input.set_type("file");
    let picker_closed = Promise::new(&mut |resolve, _| {
        for event in ["change", "cancel"] {
            _ = input.add_event_listener_with_callback(event, &resolve);
        }
    });
    // Without a recent user gesture, `show_picker` returns an error, whereas `click` would silently do
    // nothing.
    input.show_picker()?;
    JsFuture::from(picker_closed).await?;
    let Some(file) = input.files().and_then(|files| files.get(0)) else { return Ok(None) };
    Ok(Some(Uint8Array::new(&JsFuture::from(file.array_buffer()).await?).to_vec()))
}

impl Saves {
    /// Starts a download of the file of `slot`.
    ///
    /// # Errors
    /// As for [`Self::export`], or in a worker.
    pub async fn download(&self, slot: &str) -> Result<()> {
        start_download(&format!("{slot}.save"), &self.export_async(slot).await?)
            .map_err(make_error_mapper("download", slot))
    }

    /// Asks the player for a file, and imports it into `slot`. Returns `false` if they chose none. Browsers
    /// allow this only shortly after a click or a key press.
    ///
    /// # Errors
    /// As for [`Self::import`], or if the browser refuses.
    pub async fn upload(&self, slot: &str) -> Result<bool> {
        match SendWrapper::new(read_picked_file())
            .await
            .map_err(make_error_mapper("pick a file for", slot))?
        {
            Some(bytes) => self.import_async(slot, bytes).await.map(|()| true),
            None => Ok(false),
        }
    }
}
