//! Pose requests as 32-bit words, for posing on a GPU. `shaders/pose/` reads this format.
//!
//! A request is a [`RequestHeader`] and a body. The body holds only what the character uses, in this order:
//!
//! | Item | Words |
//! |---|---|
//! | Each clip, then each layer | index, seconds, weight |
//! | Each goal whose weight is above 0: look-at, then the limbs | target x, y, z, weight |
//! | Each morph override | channel, weight |

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use super::{Goal, PoseRequest, Sample};
use crate::limits::{BLENDED_CLIPS, LAYERS, LIMBS};

/// A blend that fades out, a blend that fades in, and the rest pose.
pub const MAX_REQUEST_CLIPS: u32 = 2 * BLENDED_CLIPS.max as u32 + 1;

/// A bit field of [`RequestHeader::fields`].
#[derive(Clone, Copy)]
pub struct BitField {
    pub shift: u32,
    pub bits: u32,
}

impl BitField {
    const fn after(previous: Self, max_value: u32) -> Self {
        Self { shift: previous.shift + previous.bits, bits: max_value.ilog2() + 1 }
    }

    #[inline]
    fn pack(self, value: usize) -> u32 {
        assert!(value >> self.bits == 0, "the limits keep every value within its field");
        (value as u32) << self.shift
    }

    fn unpack(self, fields: u32) -> usize {
        ((fields >> self.shift) & ((1 << self.bits) - 1)) as usize
    }
}

/// Twin of `RequestHeader` in `shaders/pose/tables.wgsl`.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct RequestHeader {
    /// Where the pose goes, in texels from the start of its palette region.
    pub pose_offset: u32,
    /// The index of the body's first word.
    pub body: u32,
    pub morph_count: u32,
    /// The bit fields from [`Self::KIND`] to [`Self::GOALS`].
    pub fields: u32,
}

impl RequestHeader {
    pub const KIND: BitField = BitField { shift: 0, bits: 16 };
    pub const LOD: BitField = BitField::after(Self::KIND, 7);
    pub const CLIP_COUNT: BitField = BitField::after(Self::LOD, MAX_REQUEST_CLIPS);
    pub const LAYER_COUNT: BitField = BitField::after(Self::CLIP_COUNT, LAYERS.max as u32);
    /// Bit 0 is set if the body has a look-at goal, and bit `1 + n` if it has a goal for limb `n`.
    pub const GOALS: BitField = BitField::after(Self::LAYER_COUNT, 1 << LIMBS.max);

    pub fn kind(&self) -> usize {
        Self::KIND.unpack(self.fields)
    }

    pub fn lod(&self) -> usize {
        Self::LOD.unpack(self.fields)
    }
}

const _: () = assert!(RequestHeader::GOALS.shift + RequestHeader::GOALS.bits <= u32::BITS);

#[derive(Debug, Default)]
pub struct PackedRequests {
    pub headers: Vec<RequestHeader>,
    pub bodies: Vec<u32>,
}

impl PackedRequests {
    pub fn clear(&mut self) {
        self.headers.clear();
        self.bodies.clear();
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.headers) + size_of_val(&*self.bodies)
    }

    /// Appends `request`, for a character of `kind` at `lod`.
    #[inline]
    pub fn push(&mut self, request: &PoseRequest, kind: usize, lod: usize, pose_offset: u32) {
        let body = self.bodies.len() as u32;
        for sample in request.clips.iter().chain(&request.layers) {
            self.bodies.extend([sample.index as u32, sample.seconds.to_bits(), sample.weight.to_bits()]);
        }
        let mut goals = 0;
        for (bit, goal) in std::iter::once(&request.look).chain(&request.limbs).enumerate() {
            if goal.weight > 0.0 {
                goals |= 1 << bit;
                self.bodies.extend(goal.target_in_model.extend(goal.weight).to_array().map(f32::to_bits));
            }
        }
        for &(channel, weight) in &request.morphs {
            self.bodies.extend([channel as u32, weight.to_bits()]);
        }
        let fields = RequestHeader::KIND.pack(kind)
            | RequestHeader::LOD.pack(lod)
            | RequestHeader::CLIP_COUNT.pack(request.clips.len())
            | RequestHeader::LAYER_COUNT.pack(request.layers.len())
            | RequestHeader::GOALS.pack(goals);
        self.headers.push(RequestHeader {
            pose_offset,
            body,
            morph_count: request.morphs.len() as u32,
            fields,
        });
    }

    /// The request that `header`, one of [`Self::headers`], was packed from.
    pub fn unpack(&self, header: &RequestHeader) -> PoseRequest {
        let mut words = &self.bodies[header.body as usize..];
        let mut take = |count: usize| words.split_off(..count).expect("the header counts the body's words");
        let mut samples = |count: BitField| {
            let samples = take(3 * count.unpack(header.fields)).as_chunks().0.iter();
            let samples = samples.map(|&[index, seconds, weight]| Sample {
                index: index as usize,
                seconds: f32::from_bits(seconds),
                weight: f32::from_bits(weight),
            });
            samples.collect()
        };
        let mut request = PoseRequest {
            clips: samples(RequestHeader::CLIP_COUNT),
            layers: samples(RequestHeader::LAYER_COUNT),
            ..PoseRequest::default()
        };
        let goals = RequestHeader::GOALS.unpack(header.fields);
        for (bit, goal) in std::iter::once(&mut request.look).chain(&mut request.limbs).enumerate() {
            if goals & (1 << bit) != 0 {
                let numbers: &[f32] = bytemuck::cast_slice(take(4));
                *goal = Goal { target_in_model: Vec3::from_slice(numbers), weight: numbers[3] };
            }
        }
        let morphs = take(2 * header.morph_count as usize).as_chunks().0.iter();
        request.morphs =
            morphs.map(|&[channel, weight]| (channel as usize, f32::from_bits(weight))).collect();
        request
    }
}
