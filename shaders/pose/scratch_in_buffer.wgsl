// A character's scratch as a slice of a storage buffer, for rigs that are too large for workgroup memory.

@group(0) @binding(5) var<storage, read_write> scratch: array<vec4f>;

var<private> first_scratch_cell: u32;

fn claim_scratch(workgroup: u32) {
    first_scratch_cell = workgroup * SCRATCH_CELLS;
}

fn load_cell(cell: u32) -> vec4f {
    return scratch[first_scratch_cell + cell];
}

fn store_cell(cell: u32, value: vec4f) {
    scratch[first_scratch_cell + cell] = value;
}

fn scratch_barrier() {
    storageBarrier();
}
