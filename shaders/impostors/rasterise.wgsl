// Draws the impostors of one view into its cells. A team of threads takes one character. For each of its pieces
// it picks the sprite that faces the viewer, and visits the cells under that sprite's card.
//
// Most of a crowd is hidden, and characters come from near to far. So each costly step follows a cheap loop that
// skips what the cells already hide: first whole pieces, then single cells. The threads of a group then take the
// costly step together. What is skipped could never have won its cell, so the picture does not depend on timing.
//
// src/prepare/impostors.rs describes `records`, and src/render/pass/impostors/table.rs describes `sprites`.

@group(2) @binding(0) var<uniform> grid: Grid;
@group(2) @binding(1) var sprites: texture_2d_array<u32>;
@group(2) @binding(2) var<storage, read> records: array<u32>;
@group(2) @binding(3) var<storage, read_write> cells: array<atomic<u32>>;
// Not 0 for a tile that may hold impostors. After the tiles comes the number of threads that have started.
@group(2) @binding(4) var<storage, read_write> tiles: array<atomic<u32>>;

// A cell of the main view is sampled this far from its centre along each axis, as 4x MSAA does it.
const SAMPLE_OFFSET = select(0.25, 0.0, IS_SHADOW);
// A sprite's depth is coarse. Moving it this many texels from the light keeps a surface from shadowing itself.
const SHADOW_BIAS_TEXELS = 0.5;
// A pose that scales a piece beyond this many cells from its centre is cropped, so that no thread runs for long.
const MAX_REACH = 128.0;

// Twin of `Tier` in src/render/pass/impostors/teams.rs.
struct Tier {
    records: u32,
    cells: vec2u,
    pieces: u32,
}

// A thread's part of its team's work: one in every `piece_step` pieces, and of those one cell in each block of `cell_step`.
struct Share {
    cell: vec2u,
    cell_step: vec2u,
    piece: u32,
    piece_step: u32,
}

var<private> share = Share(vec2u(0u), vec2u(1u), 0u, 1u);

struct Character {
    // From the eye, in metres.
    offset: vec3f,
    facing: vec2f,
    palette: u32,
    rigid_scale: f32,
    tints: u32,
    tint_colors: u32,
    // A unit vector in the world.
    to_viewer: vec3f,
    // Across the line of sight, along the grid's X and Y.
    cells_per_metre: vec2f,
    // The change in depth over a metre towards the viewer.
    depth_per_metre: f32,
    // Takes an offset to its place in cells and its depth. It is linear, since the character is so small.
    grid_from_offset: mat4x3f,
}

// A rectangle of cells that is being visited row by row, on behalf of a surface.
struct Scan {
    first: vec2u,
    end: vec2u,
    next: vec2u,
    // No cell gets a larger value than this from the surface.
    front: u32,
}

struct Piece {
    address: u32,
    offset_from_mesh: mat4x3f,
    // Over its bounding sphere.
    scan: Scan,
}

// A sprite in its place. A point of it has X and Y from -0.5 to 0.5, and a height from -1 to 1.
struct Card {
    offset_from_card: mat4x3f,
    grid_from_card: mat4x3f,
    world_from_sprite: mat3x3f,
    // How far it reaches from its centre, in cells.
    reach: vec2f,
    size: vec2u,
    address: u32,
    metallic_roughness: vec2f,
}

fn sprite_texel(address: u32) -> vec4u {
    return fetch(sprites, grid.table_layer_shift, address);
}

// `field` is a word, a shift and a mask.
fn read_field(record: u32, field: vec3u) -> u32 {
    return (records[record + field.x] >> field.y) & field.z;
}

// Sets the share of the thread that started as number `ticket`, and returns the index of its record.
fn join_team(ticket: u32) -> u32 {
    var thread = ticket;
    var first_record = 0u;
    for (var index = 0u; index < TIER_COUNT; index++) {
        let tier = TIERS[index];
        let block = tier.cells.x * tier.cells.y;
        let size = block * tier.pieces;
        if thread < tier.records * size {
            share = Share(vec2u(thread, thread / tier.cells.x) % tier.cells, tier.cells, thread / block % tier.pieces, tier.pieces);
            return first_record + thread / size;
        }
        thread -= tier.records * size;
        first_record += tier.records;
    }
    return first_record + thread;
}

@compute @workgroup_size(THREADS)
fn rasterise() {
    // Tickets keep the records in order, whatever order the driver starts the threads in.
    let index = join_team(atomicAdd(&tiles[grid.tiles.x * grid.tiles.y], 1u));
    let record = select(0u, index, index < grid.record_count) * RECORD_WORDS;
    let header = records[record + FIRST_FIELD_WORD];
    let offset = bitcast<vec3f>(vec3u(records[record], records[record + 1u], records[record + 2u])) - view.eye;
    let is_ahead = (view.clip_from_offset * vec4f(offset, 1.0)).w > 0.0;
    if index >= grid.record_count || ((header >> grid.view) & 1u) == 0u || !is_ahead {
        return;
    }
    let kind = ((header >> KIND_SHIFT) & KIND_MASK) * 2u;
    let of_kind = sprite_texel(kind);
    let character = place_character(record, offset, bitcast<f32>(of_kind.z), sprite_texel(kind + 1u));

    // The ranges that are still to do.
    var slots = of_kind.xy;
    var pieces = vec2u(0u);
    var to_skip = share.piece;
    var covered = vec4u(grid.size, 0u, 0u);
    loop {
        var piece: Piece;
        var may_show = false;
        loop {
            if pieces.x == pieces.y {
                let slot = sprite_texel(slots.x);
                pieces = sprite_texel(slot.w + read_field(record, slot.xyz)).xy;
                slots.x++;
            }
            let skipped = min(to_skip, (pieces.y - pieces.x) / 4u);
            pieces.x += 4u * skipped;
            to_skip -= skipped;
            if pieces.x < pieces.y {
                piece = place_piece(character, pieces.x);
                pieces.x += 4u;
                to_skip = share.piece_step - 1u;
                var scan = piece.scan;
                may_show = find_open_cell(&scan);
            }
            continuing { break if may_show || (pieces.x == pieces.y && slots.x == slots.y); }
        }
        if may_show {
            draw_card(character, place_card(character, piece), piece.scan);
            covered = vec4u(min(covered.xy, piece.scan.first), max(covered.zw, piece.scan.end));
        }
        continuing { break if pieces.x == pieces.y && slots.x == slots.y; }
    }

    for (var y = covered.y / TILE_CELLS; y * TILE_CELLS < covered.w; y++) {
        for (var x = covered.x / TILE_CELLS; x * TILE_CELLS < covered.z; x++) {
            atomicStore(&tiles[y * grid.tiles.x + x], 1u);
        }
    }
}

fn place_character(record: u32, offset: vec3f, rigid_scale: f32, tints: vec4u) -> Character {
    var character: Character;
    character.offset = offset;
    let facing = records[record + 3u];
    character.facing = bitcast<vec2f>(vec2u(facing << 16u, facing & 0xFFFF0000u));
    character.palette = records[record + 4u];
    character.rigid_scale = rigid_scale;
    character.tints = read_field(record, tints.xyz);
    character.tint_colors = tints.w;

    let half = vec2f(grid.size) / 2.0;
    let clip = transpose(view.clip_from_offset);
    let rows = mat4x4f((clip[3] + clip[0]) * half.x, (clip[3] - clip[1]) * half.y, clip[2], clip[3]);
    let at = vec4f(offset, 1.0) * rows;
    let spot = at.xy / at.w;
    let right = (rows[0].xyz - rows[3].xyz * spot.x) / at.w;
    let down = (rows[1].xyz - rows[3].xyz * spot.y) / at.w;
    let depth = select(rows[3], rows[2], IS_SHADOW);
    let origin = spot - vec2f(dot(right, offset), dot(down, offset));
    character.grid_from_offset = transpose(mat3x4f(vec4f(right, origin.x), vec4f(down, origin.y), depth));
    character.to_viewer = normalize(cross(down, right));
    character.cells_per_metre = vec2f(length(right), length(down));
    character.depth_per_metre = select(-1.0, 1.0, IS_SHADOW) * length(depth.xyz);
    if IS_SHADOW {
        character.grid_from_offset[3].z -= character.depth_per_metre * SHADOW_BIAS_TEXELS / character.cells_per_metre.x;
    }
    return character;
}

fn linear_part(matrix: mat4x3f) -> mat3x3f {
    return mat3x3f(matrix[0], matrix[1], matrix[2]);
}

fn largest_scale(axes: mat3x3f) -> f32 {
    return sqrt(max(dot(axes[0], axes[0]), max(dot(axes[1], axes[1]), dot(axes[2], axes[2]))));
}

// A shadow view's cells lie row by row. The main view has the four of each pixel together.
fn cell_address(cell: vec2u) -> u32 {
    let in_pixels = (cell.y & ~1u) * grid.size.x + (cell.x & ~1u) * 2u + (cell.y & 1u) * 2u + (cell.x & 1u);
    return select(in_pixels, cell.y * grid.size.x + cell.x, IS_SHADOW);
}

// The largest value that a surface at `depth` gives a cell.
fn front_value(depth: f32) -> u32 {
    return select(pack_depth(depth) | ((1u << COLOR_BITS) - 1u), bitcast<u32>(saturate(depth)), IS_SHADOW);
}

// Narrows `within` to the thread's cells whose samples lie within `reach` of `center`.
fn narrow(within: Scan, center: vec2f, reach: vec2f) -> Scan {
    let margin = min(reach, vec2f(MAX_REACH)) + 0.5 + SAMPLE_OFFSET;
    let corner = max(vec2u(clamp(ceil(center - margin), vec2f(0.0), vec2f(grid.size))), within.first);
    let first = corner + ((share.cell - corner) & (share.cell_step - 1u));
    let end = min(vec2u(clamp(center + margin, vec2f(0.0), vec2f(grid.size))), within.end);
    return Scan(first, select(first, end, all(first < end)), first, within.front);
}

// Moves on to the next cell that the surface could win, and returns false if there is none.
fn find_open_cell(scan: ptr<function, Scan>) -> bool {
    var is_open = false;
    loop {
        let cell = (*scan).next;
        if cell.y < (*scan).end.y {
            is_open = atomicLoad(&cells[cell_address(cell)]) < (*scan).front;
            (*scan).next = select(following(*scan), cell, is_open);
        }
        continuing { break if is_open || (*scan).next.y >= (*scan).end.y; }
    }
    return is_open;
}

fn following(scan: Scan) -> vec2u {
    let beyond = scan.next + share.cell_step;
    return select(vec2u(scan.first.x, beyond.y), vec2u(beyond.x, scan.next.y), beyond.x < scan.end.x);
}

fn place_piece(character: Character, address: u32) -> Piece {
    let sphere = sprite_texel(address);
    let model_from_mesh = transpose(palette_matrix(character.palette, character.rigid_scale, sphere.w & 0xFFFFu, 1.0));
    let offset_from_mesh = mat4x3f(
        world_from_model(character.facing, model_from_mesh[0]),
        world_from_model(character.facing, model_from_mesh[1]),
        world_from_model(character.facing, model_from_mesh[2]),
        world_from_model(character.facing, model_from_mesh[3]) + character.offset,
    );
    let center = character.grid_from_offset * vec4f(offset_from_mesh * vec4f(bitcast<vec3f>(sphere.xyz), 1.0), 1.0);
    let radius = bitcast<f32>(sphere.w & 0xFFFF0000u) * largest_scale(linear_part(offset_from_mesh));
    let whole_grid = Scan(vec2u(0u), grid.size, vec2u(0u), front_value(center.z + radius * character.depth_per_metre));
    return Piece(address, offset_from_mesh, narrow(whole_grid, center.xy, radius * character.cells_per_metre));
}

// The inverse of `direction` in src/assets/lod/impostors/mod.rs.
fn direction_index(direction: vec3f) -> u32 {
    let on_octahedron = direction / (abs(direction.x) + abs(direction.y) + abs(direction.z));
    let outward = select(vec2f(-1.0), vec2f(1.0), on_octahedron.xz >= vec2f(0.0));
    let on_map = on_octahedron.xz - outward * min(on_octahedron.y, 0.0);
    let cell = min(vec2u((on_map * 0.5 + 0.5) * f32(DIRECTIONS_PER_SIDE)), vec2u(DIRECTIONS_PER_SIDE - 1u));
    return cell.y * DIRECTIONS_PER_SIDE + cell.x;
}

fn place_card(character: Character, piece: Piece) -> Card {
    let x_axis = sprite_texel(piece.address + 1u);
    let mesh_from_sprite = mat3x3f(
        bitcast<vec3f>(x_axis.xyz),
        bitcast<vec3f>(sprite_texel(piece.address + 2u).xyz),
        bitcast<vec3f>(sprite_texel(piece.address + 3u).xyz),
    );
    let axes = linear_part(piece.offset_from_mesh) * mesh_from_sprite;
    let cofactors = mat3x3f(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1]));
    let to_viewer = character.to_viewer * cofactors * sign(dot(axes[0], cofactors[0]));

    let sprite = x_axis.w + 4u * direction_index(to_viewer);
    let center = bitcast<vec4f>(sprite_texel(sprite));
    let across = bitcast<vec4f>(sprite_texel(sprite + 1u));
    let upward = sprite_texel(sprite + 2u);
    let picture = sprite_texel(sprite + 3u);
    let along = axes * mat3x3f(across.xyz, bitcast<vec3f>(upward.xyz), unpack4x8snorm(upward.w).xyz * across.w * 127.0);
    let offset = piece.offset_from_mesh[3] + axes * center.xyz;
    let in_grid = linear_part(character.grid_from_offset) * along;

    var card: Card;
    card.offset_from_card = mat4x3f(along[0], along[1], along[2], offset);
    card.grid_from_card = mat4x3f(in_grid[0], in_grid[1], in_grid[2], character.grid_from_offset * vec4f(offset, 1.0));
    card.world_from_sprite = axes;
    // The corners of a card are mostly empty, so its radius is often the tighter bound.
    card.reach = min((abs(in_grid[0].xy) + abs(in_grid[1].xy)) / 2.0, center.w * largest_scale(axes) * character.cells_per_metre);
    card.size = picture.xy;
    card.address = picture.z;
    card.metallic_roughness = unpack2x16unorm(picture.w);
    return card;
}

// The two words of a `SpriteTexel`.
fn read_card(card: Card, on_card: vec2f) -> vec2u {
    let place = vec2u(clamp(on_card + 0.5, vec2f(0.0), vec2f(0.9999)) * vec2f(card.size));
    let index = place.y * card.size.x + place.x;
    let pair = sprite_texel(card.address + index / 2u);
    return select(pair.xy, pair.zw, index % 2u == 1u);
}

fn draw_card(character: Character, card: Card, of_piece: Scan) {
    let a = card.grid_from_card[0].xy;
    let b = card.grid_from_card[1].xy;
    let center = card.grid_from_card[3].xy;
    let card_from_grid = mat2x2f(b.y, -a.y, -b.x, a.x) * (1.0 / (a.x * b.y - a.y * b.x));
    // The sprite was drawn from a nearby direction, so what rises from the card is seen to one side.
    let parallax = card_from_grid * card.grid_from_card[2].xy;

    var scan = narrow(of_piece, center, card.reach);
    loop {
        if find_open_cell(&scan) {
            let odd = vec2f(scan.next % 2u);
            let sample = vec2f(scan.next) + 0.5 + vec2f(1.0 - 2.0 * odd.y, 2.0 * odd.x - 1.0) * SAMPLE_OFFSET;
            let under_sample = card_from_grid * (sample - center);
            let on_card = under_sample - parallax * unpack4x8snorm(read_card(card, under_sample).x).w;
            let texel = read_card(card, on_card);
            if all(abs(on_card) < vec2f(0.5)) && (texel.x & 0xFFFFFFu) != 0u {
                let point = vec4f(on_card, unpack4x8snorm(texel.x).w, 1.0);
                var value = min(front_value((card.grid_from_card * point).z), scan.front);
                if !IS_SHADOW {
                    let color = shade_texel(character, card, card.offset_from_card * point, texel);
                    let threshold = 0.125 + abs(odd.x - odd.y) * 0.5 + odd.y * 0.25;
                    value = (value >> COLOR_BITS << COLOR_BITS) | pack_color(color, threshold);
                }
                atomicMax(&cells[cell_address(scan.next)], value);
            }
            scan.next = following(scan);
        }
        continuing { break if scan.next.y >= scan.end.y; }
    }
}

fn shade_texel(character: Character, card: Card, offset: vec3f, texel: vec2u) -> vec3f {
    let root = unpack4x8unorm(texel.y).rgb;
    var albedo = root * root;
    let tint = (texel.y >> 24u) & 15u;
    if TINTED && tint != 0u {
        let choice = (character.tints >> (4u * (tint - 1u))) & 15u;
        albedo *= bitcast<vec4f>(sprite_texel(character.tint_colors + (tint - 1u) * TINT_COLORS + choice)).rgb;
    }
    let normal = normalize(card.world_from_sprite * unpack4x8snorm(texel.x).xyz);
    let sunlight = host_sunlight(offset, normal, false);
    let lit = shade_surface(albedo, card.metallic_roughness, 1.0, normal, character.to_viewer, sunlight);
    return host_output(mix(lit, albedo, f32(texel.y >> 28u) / 15.0), offset);
}
