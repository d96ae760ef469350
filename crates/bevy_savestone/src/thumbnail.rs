//! Adds a screenshot to each save. The game's thread only requests it; scaling and PNG encoding run in the
//! background.

use std::io::Cursor;
use std::sync::{Arc, OnceLock};

use bevy_asset::RenderAssetUsages;
use bevy_camera::RenderTarget;
use bevy_ecs::prelude::*;
use bevy_image::Image;
use bevy_render::view::screenshot::{Screenshot, ScreenshotCaptured};
use image::{ImageFormat, ImageReader, Limits};
use savestone::{Metadata, Snapshot};

const MAX_WRITTEN_SIDE_PIXELS: u32 = 320;
/// A save may come from anyone, so the size of the image that is decoded from it is limited.
const MAX_DECODED_SIDE_PIXELS: u32 = 2048;
/// A screenshot takes two or three frames. After this many, as under a hidden window, the save is written
/// without it.
const THUMBNAIL_TIMEOUT_FRAMES: u32 = 8;

/// Gives each save a PNG of this camera's render target, at most 320 pixels on each side.
#[derive(Component, Debug, Clone, Copy, Default)]
pub struct ThumbnailCamera;

/// Decodes the thumbnail in a slot's `metadata`, for a menu. Returns `None` if there is none, or it is not a
/// valid PNG.
pub fn thumbnail_image(metadata: &Metadata) -> Option<Image> {
    let mut limits = Limits::default();
    limits.max_image_width = Some(MAX_DECODED_SIDE_PIXELS);
    limits.max_image_height = Some(MAX_DECODED_SIDE_PIXELS);
    let mut reader = ImageReader::with_format(Cursor::new(&metadata.thumbnail), ImageFormat::Png);
    reader.limits(limits);
    let pixels = reader.decode().ok()?.into_rgba8();
    Some(Image::from_dynamic(pixels.into(), true, RenderAssetUsages::default()))
}

fn encode_thumbnail(screenshot: Image) -> Option<Vec<u8>> {
    let thumbnail =
        screenshot.try_into_dynamic().ok()?.thumbnail(MAX_WRITTEN_SIDE_PIXELS, MAX_WRITTEN_SIDE_PIXELS);
    let mut png = Cursor::new(Vec::new());
    // A window's alpha channel is not part of the image that the player sees.
    thumbnail.into_rgb8().write_to(&mut png, ImageFormat::Png).ok()?;
    Some(png.into_inner())
}

/// The screenshot that the captured saves are waiting for.
#[derive(Default)]
pub(crate) struct ThumbnailRequest {
    screenshot: Arc<OnceLock<Image>>,
    remaining_frame_count: u32,
}

impl ThumbnailRequest {
    pub fn is_pending(&self) -> bool {
        self.remaining_frame_count > 0 && self.screenshot.get().is_none()
    }

    pub fn count_frame(&mut self) {
        self.remaining_frame_count = self.remaining_frame_count.saturating_sub(1);
    }

    /// Requests a screenshot unless one is pending, and makes `snapshot` use it if it has arrived when the
    /// save is encoded. Without a [`ThumbnailCamera`], `snapshot` is returned unchanged.
    pub fn attach_thumbnail(&mut self, world: &mut World, snapshot: Snapshot) -> Snapshot {
        if !self.is_pending() {
            let mut query = world.query_filtered::<&RenderTarget, With<ThumbnailCamera>>();
            let Some(target) = query.iter(world).next().cloned() else { return snapshot };
            *self = Self { screenshot: Arc::default(), remaining_frame_count: THUMBNAIL_TIMEOUT_FRAMES };
            let screenshot = self.screenshot.clone();
            world.spawn(Screenshot(target)).observe(move |captured: On<ScreenshotCaptured>| {
                screenshot.get_or_init(|| captured.image.clone());
            });
        }
        let screenshot = self.screenshot.clone();
        snapshot
            .thumbnail_with(move || screenshot.get().cloned().and_then(encode_thumbnail).unwrap_or_default())
    }
}
