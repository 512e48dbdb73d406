// Samples and blends one cell of a character's row. Twin of src/animation/mix.rs.

// A clip or a layer of the request, with its frames found.
struct Sample {
    // The address of the row before the time. The row after the time follows it.
    row: u32,
    fraction: f32,
    weight: f32,
    // For a layer, the address of its mask, and 1 if it is additive.
    mask: u32,
    is_additive: u32,
}

var<workgroup> samples: array<Sample, MAX_SAMPLES>;

fn locate_sample(number: u32) -> Sample {
    let index = body_word(3u * number);
    if number < header_field(CLIP_COUNT) {
        // The entry after the last clip is the rest pose.
        let clip = skeleton.clips + min(index, skeleton.clip_count);
        return locate_frames(clip, body_number(3u * number + 1u), body_number(3u * number + 2u), vec2u());
    }
    let layer = skeleton.layers + 2u * index;
    return locate_frames(layer, body_number(3u * number + 1u), body_number(3u * number + 2u), rig_words(layer + 1u).xy);
}

// Binary search for the last frame that starts at or before the time.
fn locate_frames(clip_address: u32, unclamped_seconds: f32, weight: f32, layer: vec2u) -> Sample {
    let clip = rig_words(clip_address);
    let frames = clip.x;
    let seconds = select(0.0, min(unclamped_seconds, bitcast<f32>(clip.w)), unclamped_seconds > 0.0);
    var frame = 0u;
    var end = clip.y;
    while end - frame > 1u {
        let middle = (frame + end) / 2u;
        if rig_numbers(frames + middle).x <= seconds {
            frame = middle;
        } else {
            end = middle;
        }
    }
    let time = rig_numbers(frames + frame);
    return Sample(clip.z + frame * skeleton.row_cells, (seconds - time.x) * time.y, weight, layer.x, layer.y);
}

fn sample_cell(at: Sample, cell: u32) -> vec4f {
    let before = rig_numbers(at.row + cell);
    return before + (rig_numbers(at.row + skeleton.row_cells + cell) - before) * at.fraction;
}

// The cell of the first clip, or of the rest pose if the request has no clip.
fn first_cell(cell: u32) -> vec4f {
    if header_field(CLIP_COUNT) == 0u {
        return rig_numbers(rig_words(skeleton.clips + skeleton.clip_count).z + cell);
    }
    return sample_cell(samples[0], cell);
}

// `rotation` at the length `weight`, in the hemisphere of `reference`. Frames are close, so one Newton step
// from 1 normalises a rotation that was lerped between two.
fn weighted_rotation(rotation: vec4f, weight: f32, reference: vec4f) -> vec4f {
    let factor = abs((1.5 - 0.5 * dot(rotation, rotation)) * weight);
    return rotation * select(factor, -factor, dot(reference, rotation) < 0.0);
}

fn mix_rotation(cell: u32) -> vec4f {
    let clip_count = header_field(CLIP_COUNT);
    var sum = first_cell(cell);
    if clip_count > 1u {
        var reference = sum;
        sum = weighted_rotation(sum, samples[0].weight, reference);
        for (var number = 1u; number < clip_count; number++) {
            sum += weighted_rotation(sample_cell(samples[number], cell), samples[number].weight, reference);
            reference = sum;
        }
    }
    for (var number = clip_count; number < sample_count(); number++) {
        let layer = samples[number];
        let rotation = sample_cell(layer, cell);
        let share = rig_numbers(layer.mask + cell).x * layer.weight;
        if layer.is_additive != 0u {
            let identity = vec4f(0.0, 0.0, 0.0, 1.0);
            sum = quaternion_product(sum, weighted_rotation(rotation, share, identity) + identity * (1.0 - share));
        } else {
            sum = weighted_rotation(rotation, share, sum) + sum * ((1.0 - share) / length(sum));
        }
    }
    return sum;
}

// For translations, scales and morph weights.
fn mix_linear(cell: u32) -> vec4f {
    let clip_count = header_field(CLIP_COUNT);
    var sum = first_cell(cell);
    if clip_count > 1u {
        sum *= samples[0].weight;
        for (var number = 1u; number < clip_count; number++) {
            sum += sample_cell(samples[number], cell) * samples[number].weight;
        }
    }
    for (var number = clip_count; number < sample_count(); number++) {
        let layer = samples[number];
        let change = sample_cell(layer, cell) - select(sum, vec4f(), layer.is_additive != 0u);
        sum += change * (rig_numbers(layer.mask + cell) * layer.weight);
    }
    return sum;
}

// The weights of the four morph channels from `4 * index` on. Of two overrides of a channel, the later wins.
fn mix_weights(index: u32) -> vec4f {
    var weights = mix_linear(skeleton.first_weight + index);
    let channels = 4u * index + vec4u(0u, 1u, 2u, 3u);
    let first_word = goal_word(GOALS.y);
    for (var number = 0u; number < header.morph_count; number++) {
        let word = first_word + 2u * number;
        let channel = body_word(word);
        if channel / 4u == index {
            weights = select(weights, vec4f(body_number(word + 1u)), channels == vec4u(channel));
        }
    }
    return weights;
}
