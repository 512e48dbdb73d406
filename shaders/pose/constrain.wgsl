// Look-at and two-bone IK. Twin of src/animation/constrain.rs, which explains the geometry.
//
// These run while the scratch holds each joint's `parent_from_joint`. Each constraint may move the joints that
// the next one reads, so one thread applies them all, in order.

fn apply_constraints() {
    let goals = header_field(GOALS);
    if (goals & 1u) != 0u {
        for (var look = 0u; look < skeleton.look_count; look++) {
            look_at(skeleton.looks + 2u * look, load_goal(0u));
        }
    }
    for (var limb = 0u; limb < skeleton.limb_count; limb++) {
        if (goals & (2u << limb)) != 0u {
            two_bone_ik(skeleton.limbs + 2u * limb, load_goal(1u + limb));
        }
    }
}

// The target in model space, and the weight.
fn load_goal(bit: u32) -> vec4f {
    let word = goal_word(bit);
    return vec4f(body_number(word), body_number(word + 1u), body_number(word + 2u), body_number(word + 3u));
}

// From the space of `joint`'s parent to that of `ancestor`, or to model space if `ancestor` is `NONE`.
fn ancestor_from_parent(ancestor: u32, joint: u32) -> Affine {
    var product = IDENTITY;
    for (var above = joint_words(joint).x; above != ancestor; above = joint_words(above).x) {
        product = compose(load_matrix(above), product);
    }
    return product;
}

// Applies `delta`, a rotation in the parent's space.
fn rotate_joint(joint: u32, delta: vec4f) {
    let cell = joint_words(joint).y;
    store_cell(cell, quaternion_product(delta, normalize(load_cell(cell))));
    store_matrix(joint, local_matrix(joint));
}

fn look_at(address: u32, goal: vec4f) {
    let words = rig_words(address);
    let joint = words.x;
    if joint >= skeleton.joint_count {
        return;
    }
    let share = bitcast<f32>(words.y) * goal.w;
    let max_sine = bitcast<f32>(words.z);
    let min_cosine = bitcast<f32>(words.w);

    let target_in_parent = inverse_transform_point(ancestor_from_parent(NONE, joint), goal.xyz);
    let parent_from_joint = load_matrix(joint);
    let forward = vec4f(rig_numbers(address + 1u).xyz, 0.0) * parent_from_joint;
    let wanted = arc(normalize_or_zero(forward), normalize_or_zero(target_in_parent - translation_of(parent_from_joint)));
    let sine = min(length(wanted.xyz), max_sine);
    let cosine = max(wanted.w, min_cosine);
    rotate_joint(joint, vec4f(normalize_or_zero(wanted.xyz) * (sine * share), (cosine - 1.0) * share + 1.0));
}

fn two_bone_ik(address: u32, goal: vec4f) {
    let joints = rig_words(address);
    let upper_joint = joints.x;
    let lower_joint = joints.y;
    let end_joint = joints.z;
    if end_joint >= skeleton.joint_count {
        return;
    }

    // Points are in the space of the upper joint's parent.
    let model_from_base = ancestor_from_parent(NONE, upper_joint);
    let upper_from_hinge = ancestor_from_parent(upper_joint, lower_joint);
    let hinge_from_lower = load_matrix(lower_joint);
    let lower_from_end = compose(ancestor_from_parent(lower_joint, end_joint), load_matrix(end_joint));
    let pivot = translation_of(hinge_from_lower);
    let end_in_hinge = vec4f(translation_of(lower_from_end), 1.0) * hinge_from_lower;
    let base_from_upper = load_matrix(upper_joint);
    let base_from_hinge = compose(base_from_upper, upper_from_hinge);
    let root = translation_of(base_from_upper);
    let middle = vec4f(pivot, 1.0) * base_from_hinge - root;
    let end = vec4f(end_in_hinge, 1.0) * base_from_hinge - root;

    let wanted_end = end + (inverse_transform_point(model_from_base, goal.xyz) - root - end) * goal.w;
    let upper = length(middle);
    let lower = length(end - middle);
    let reach = max(max(min(length(wanted_end), upper + lower), abs(upper - lower)), 1e-12);
    let direction = normalize_or_zero(wanted_end);

    let hint = normalize_or_zero(inverse_transform_vector(model_from_base, rig_numbers(address + 1u).xyz)) * (upper * 1e-3);
    let swing = arc(normalize_or_zero(end), direction);
    let swung_bend = rotate_vector(swing, reject_from(middle + hint, normalize_or_zero(end)));
    let bend = normalize_or_zero(reject_from(swung_bend, direction));
    let along = ((upper * upper - lower * lower) / reach + reach) * 0.5;
    let new_middle = direction * along + bend * sqrt(max(upper * upper - along * along, 0.0));
    let lift = arc(normalize_or_zero(rotate_vector(swing, middle)), normalize_or_zero(new_middle));
    rotate_joint(upper_joint, quaternion_product(lift, swing));

    let new_base_from_hinge = compose(load_matrix(upper_joint), upper_from_hinge);
    let wanted = inverse_transform_point(new_base_from_hinge, root + direction * reach) - pivot;
    rotate_joint(lower_joint, arc(normalize_or_zero(end_in_hinge - pivot), normalize_or_zero(wanted)));
}
