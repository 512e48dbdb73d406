//! Every kind's impostors as one array of texels, for `shaders/impostors/rasterise.wgsl`.
//!
//! | Item | Texels |
//! |---|---|
//! | Kind | Its range of slots, and the scale of its rigid palette entries. Then the field of its tints in a record, and the address of their colours |
//! | Slot | Its field in a record, and the address of its parts |
//! | Part | Its range of pieces. Each slot's first part is the empty one |
//! | Piece | Its centre, and its radius and palette entry in one word. Then the columns of `mesh_from_sprite`, the first with the address of its sprites |
//! | Sprite | Its centre and radius, its first axis and height step, and its second axis and direction. Then its size, its texels' address, and its metallic and roughness in one word |
//!
//! The kinds come first. A field is a word, a shift and a mask. A texel of the array holds two of a sprite.

use std::collections::HashMap;
use std::sync::Arc;

use glam::Vec3;

use crate::assets::impostors::{self, Piece, Sprite};
use crate::assets::{CharacterAsset, Texel};
use crate::limits::TINT_COLORS;
use crate::prepare::impostors::{Field, RecordLayout};

pub fn build(assets: &[Arc<CharacterAsset>], layout: &RecordLayout) -> Vec<Texel> {
    let mut table = vec![Texel::default(); 2 * assets.len()];
    // The range of each part's pieces. Kinds that share a plan share those.
    let mut added: HashMap<_, Vec<Texel>> = HashMap::new();
    for (kind, (asset, fields)) in assets.iter().zip(&layout.kinds).enumerate() {
        let Some(plan) = &asset.impostors else { continue };
        let parts = added.entry(Arc::as_ptr(plan)).or_insert_with(|| {
            impostors::pieces(asset, plan).iter().map(|pieces| add_part(&mut table, pieces)).collect()
        });
        let mut parts = parts.iter().copied();
        let mut slots = Vec::new();
        for (slot, &field) in asset.wardrobe.slots.iter().zip(&fields.slots) {
            let ranges = [Texel::default()].into_iter().chain(parts.by_ref().take(slot.options.len()));
            slots.push(field_texel(field, append(&mut table, ranges)[0]));
        }
        let colors =
            asset.tints.iter().flat_map(|tint| tint.colors.iter().cycle().take(TINT_COLORS.max as usize));
        let [first_color, ..] = append(&mut table, colors.map(|&color| vector_and(color, 0)));
        let [first_slot, end_slot, ..] = append(&mut table, slots);
        table[2 * kind] = [first_slot, end_slot, asset.rig.palette_format().rigid_scale().to_bits(), 0];
        table[2 * kind + 1] = field_texel(fields.tints, first_color);
    }
    table
}

/// Adds a part's pieces, and returns their range.
fn add_part(table: &mut Vec<Texel>, pieces: &[Piece]) -> Texel {
    let texels: Vec<Texel> = pieces.iter().flat_map(|piece| add_piece(table, piece)).collect();
    append(table, texels)
}

/// Adds the piece's sprites, and returns its own texels.
fn add_piece(table: &mut Vec<Texel>, piece: &Piece) -> [Texel; 4] {
    let sprites: Vec<Texel> = piece.sprites.iter().flat_map(|sprite| add_sprite(table, sprite)).collect();
    let [first_sprite, ..] = append(table, sprites);
    let matrix = piece.mesh_from_sprite;
    [
        // The radius is rounded up to its upper 16 bits.
        vector_and(
            piece.center,
            (piece.radius.to_bits() + 0xFFFF) & !0xFFFF | u32::from(piece.palette_entry),
        ),
        vector_and(matrix.x_axis, first_sprite),
        vector_and(matrix.y_axis, 0),
        vector_and(matrix.z_axis, 0),
    ]
}

/// Adds the sprite's picture, and returns its own texels.
fn add_sprite(table: &mut Vec<Texel>, sprite: &Sprite) -> [Texel; 4] {
    let pairs = sprite.texels.chunks(2).map(|pair| bytemuck::cast([pair[0], pair[pair.len() - 1]]));
    let [address, ..] = append(table, pairs);
    let [metallic, roughness] =
        (sprite.metallic_roughness.saturate() * f32::from(u16::MAX)).as_uvec2().to_array();
    [
        vector_and(sprite.center, sprite.radius.to_bits()),
        vector_and(sprite.axes[0], sprite.height_step.to_bits()),
        vector_and(
            sprite.axes[1],
            bytemuck::cast((sprite.to_viewer * 127.0).round().extend(0.0).to_array().map(|it| it as i8)),
        ),
        [sprite.size.x, sprite.size.y, address, metallic | roughness << 16],
    ]
}

/// Returns a texel that starts with the range of addresses that `texels` got.
fn append(table: &mut Vec<Texel>, texels: impl IntoIterator<Item = Texel>) -> Texel {
    let start = table.len() as u32;
    table.extend(texels);
    [start, table.len() as u32, 0, 0]
}

fn vector_and(vector: Vec3, word: u32) -> Texel {
    [vector.x.to_bits(), vector.y.to_bits(), vector.z.to_bits(), word]
}

fn field_texel(field: Field, address: u32) -> Texel {
    [field.word, field.shift, field.mask(), address]
}
