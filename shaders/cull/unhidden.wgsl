// Takes the queued characters of one phase, and enters each mesh that the depth pyramid does not hide in its list.

@group(3) @binding(0) var<storage, read> boxes: array<EntryBox>;

@compute @workgroup_size(THREADS)
fn list_unhidden(@builtin(global_invocation_id) thread: vec3u) {
    // A phase's queues lie end to end, and some list always follows them.
    let place = lists[queue_of(dispatch.first, 0u)].start + thread.x;
    if place >= min(lists[queue_of(phase_end(dispatch.first), 0u)].start, plan.max_entries) {
        return;
    }
    let row = indices[place];
    let kind = kind_of(row);
    let bytes = bytes_of(decisions[row]);
    let first = first_list(kind, bytes.x, bytes.y, 0u);
    let instance = load_instance(row);
    var shows = false;
    for (var slot = 0u; slot < kinds[kind].slot_count; slot++) {
        let mesh = mesh_in(row, kind, slot);
        if mesh == NO_MESH {
            continue;
        }
        // A part that is nothing, such as no hat, has no boxes.
        let reach = lists[first + mesh].mesh;
        if reach.first_box < reach.end_box && !is_hidden(instance, posed_bounds(reach, instance)) {
            append(first + mesh, row);
            shows = true;
        }
    }
    if !shows {
        atomicAdd(&lists[queue_of(bytes.y, bytes.x)].filled, 1u);
    }
}
