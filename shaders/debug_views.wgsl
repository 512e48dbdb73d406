// The colours of the debug views.

// Neighbouring numbers get hues far apart.
fn distinct_color(number: u32) -> vec3f {
    let wheel = abs(fract(f32(number) * 0.381966 + vec3f(1.0, 2.0 / 3.0, 1.0 / 3.0)) * 6.0 - 3.0) - 1.0;
    return mix(vec3f(0.03), vec3f(0.9), saturate(wheel));
}

// Blue at 0, through green, to red at 1.
fn heat(amount: f32) -> vec3f {
    let t = saturate(amount) * 4.0;
    return saturate(vec3f(t - 2.0, min(t, 4.0 - t), (2.0 - t) * 0.6));
}

fn view_color(vertex: Vertex, deformed: Deformed) -> vec3f {
    if STAGE == STAGE_OVERLAY {
        return vertex.color.rgb;
    }
    if VIEW == VIEW_LOD {
        return distinct_color(LOD);
    }
    if VIEW == VIEW_MORPHS {
        return heat(deformed.morphed_by / (0.03 * character.size));
    }
    if VIEW == VIEW_WEIGHTS || VIEW == VIEW_JOINT {
        var mixed = vec3f(0.0);
        var shown = 0.0;
        for (var index = 0; index < 8; index++) {
            let entry = select(vertex.palette_indices, vertex.more_palette_indices, index >= 4)[index % 4];
            let weight = select(vertex.weights, vertex.more_weights, index >= 4)[index % 4];
            let joint = fetch(table, character.table_layer_shift, character.entry_joints + entry).x;
            mixed += distinct_color(joint) * weight;
            shown += select(0.0, weight, joint == character.shown_joint);
        }
        return select(mixed, heat(shown), VIEW == VIEW_JOINT);
    }
    return vec3f(0.3, 0.33, 0.38);
}
