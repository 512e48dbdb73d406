// A character's scratch in workgroup memory, which is fast and has room for a few hundred joints.

var<workgroup> scratch: array<vec4f, SCRATCH_CELLS>;

// Workgroup memory is the workgroup's own already.
fn claim_scratch(workgroup: u32) {}

fn load_cell(cell: u32) -> vec4f {
    return scratch[cell];
}

fn store_cell(cell: u32, value: vec4f) {
    scratch[cell] = value;
}

fn scratch_barrier() {
    workgroupBarrier();
}
