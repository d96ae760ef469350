//! Serializes an `Image`, with its pixel data as one byte string.
//!
//! The renderer assumes that an image's descriptor is valid and that its pixel data covers its size, so
//! both are validated on save and on load.

use std::borrow::Cow;

use bevy_asset::RenderAssetUsages;
use bevy_image::{Image, SerializedImage};
use bevy_reflect::TypeRegistry;
use bevy_render::render_resource::TextureDimension;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use crate::codec::SaveCodec;

/// The error message for an image or mesh whose data is no longer in the main world.
pub(super) const ONLY_ON_THE_GPU: &str =
    "the asset's data is only on the GPU; add `RenderAssetUsages::MAIN_WORLD` to its `asset_usage`";

/// The maximum width and height of a 2D texture on common GPUs, in pixels.
const MAX_SIDE_LENGTH: u32 = 16384;
/// The maximum layer count of a 2D texture, and the maximum of each side of a 1D or 3D texture.
const MAX_LAYER_COUNT: u32 = 2048;
/// The maximum GPU memory of an image without pixel data: an RGBA8 render target of 8,192 by 8,192 pixels.
const MAX_UNINITIALIZED_IMAGE_BYTES: u64 = 256 << 20;

/// The [`SaveCodec`] for `Image`.
pub(super) struct ImageCodec;

/// The stored form of an image. Its field names are part of the save format.
#[derive(Serialize, Deserialize)]
struct StoredImage<'a> {
    /// The image's descriptors and sampler, without pixel data.
    layout: SerializedImage,
    usage: RenderAssetUsages,
    copy_on_resize: bool,
    pixels: Option<Cow<'a, serde_bytes::Bytes>>,
}

/// Returns an error message if the renderer could not create a texture from `image`.
fn validate_image(image: &Image) -> Result<(), String> {
    validate_size(image)?;
    let descriptor = &image.texture_descriptor;
    if descriptor.usage.is_empty() {
        return Err("the image's `texture_descriptor.usage` is empty".to_owned());
    }
    let sample_count = descriptor.sample_count;
    let is_multisampled_target = sample_count == 4 && image.data.is_none();
    if sample_count != 1 && !is_multisampled_target {
        return Err(format!(
            "the image's `sample_count` is {sample_count}; expected 1, or 4 without pixel data"
        ));
    }

    let mip_sizes = (0..descriptor.mip_level_count).filter_map(|level| descriptor.mip_level_size(level));
    let required_bytes: u64 =
        mip_sizes.map(|size| descriptor.format.theoretical_memory_footprint(size)).sum();
    match &image.data {
        Some(pixels) if (pixels.len() as u64) < required_bytes => Err(format!(
            "the image's pixel data has length {}, but its size requires {required_bytes} bytes",
            pixels.len()
        )),
        None if !image.asset_usage.contains(RenderAssetUsages::MAIN_WORLD) => Err(ONLY_ON_THE_GPU.to_owned()),
        None if required_bytes > MAX_UNINITIALIZED_IMAGE_BYTES => Err(format!(
            "the image has no pixel data and requires {required_bytes} bytes; the limit is \
             {MAX_UNINITIALIZED_IMAGE_BYTES}"
        )),
        _ => Ok(()),
    }
}

/// Checks the size and mip level count of `image` against its dimension, its format and the GPU limits.
fn validate_size(image: &Image) -> Result<(), String> {
    let descriptor = &image.texture_descriptor;
    let size = descriptor.size;
    let dimension = descriptor.dimension;
    let sides = [size.width, size.height, size.depth_or_array_layers];
    let max_sides = match dimension {
        TextureDimension::D1 => [MAX_LAYER_COUNT, 1, 1],
        TextureDimension::D2 => [MAX_SIDE_LENGTH, MAX_SIDE_LENGTH, MAX_LAYER_COUNT],
        TextureDimension::D3 => [MAX_LAYER_COUNT; 3],
    };
    for (side, max_side) in sides.into_iter().zip(max_sides) {
        if !(1..=max_side).contains(&side) {
            return Err(format!(
                "the image's size is {sides:?}; a {dimension:?} texture must be from [1, 1, 1] to {max_sides:?}"
            ));
        }
    }
    let mip_count = descriptor.mip_level_count;
    let max_mip_count = size.max_mips(dimension);
    if !(1..=max_mip_count).contains(&mip_count) {
        return Err(format!("the image's `mip_level_count` is {mip_count}; expected 1 to {max_mip_count}"));
    }
    let (block_width, block_height) = descriptor.format.block_dimensions();
    if !size.width.is_multiple_of(block_width) || !size.height.is_multiple_of(block_height) {
        return Err(format!(
            "the image's size {sides:?} is not a multiple of its format's {block_width}x{block_height} block"
        ));
    }
    Ok(())
}

impl SaveCodec for ImageCodec {
    type Value = Image;

    fn serialize_value<S: Serializer>(
        image: &Image,
        _: &TypeRegistry,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        validate_image(image).map_err(ser::Error::custom)?;
        let layout = SerializedImage::from_image(Image {
            data: None,
            texture_descriptor: image.texture_descriptor.clone(),
            sampler: image.sampler.clone(),
            texture_view_descriptor: image.texture_view_descriptor.clone(),
            ..*image
        });
        let pixels = image.data.as_deref().map(|pixels| Cow::Borrowed(serde_bytes::Bytes::new(pixels)));
        StoredImage { layout, usage: image.asset_usage, copy_on_resize: image.copy_on_resize, pixels }
            .serialize(serializer)
    }

    fn deserialize_value<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Image, D::Error> {
        let StoredImage { layout, usage, copy_on_resize, pixels } = StoredImage::deserialize(deserializer)?;
        let data = pixels.map(|pixels| pixels.into_owned().into_vec());
        let image = Image { data, asset_usage: usage, copy_on_resize, ..layout.into_image() };
        validate_image(&image).map_err(de::Error::custom)?;
        Ok(image)
    }

    fn clone_value(image: &Image) -> Option<Image> {
        Some(image.clone())
    }
}
