//! What needs Bevy's renderer: meshes and images made at run time, and thumbnails.

mod image;
#[cfg(feature = "pbr")]
mod material;
mod mesh;
mod thumbnail;

use bevy_app::App;

use crate::register::SaveApp;
pub(crate) use thumbnail::ThumbnailRequest;
pub use thumbnail::{ThumbnailCamera, thumbnail_image};

pub(crate) fn register(app: &mut App) {
    app.save_asset::<mesh::MeshCodec>("savestone/meshes").save_asset::<image::ImageCodec>("savestone/images");
    app.never_save::<bevy_camera::primitives::Aabb>();
    #[cfg(feature = "pbr")]
    app.save_asset::<material::MaterialCodec>("savestone/materials")
        .never_save::<bevy_pbr::PreviousGlobalTransform>();
}
