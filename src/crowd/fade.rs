//! Cross-fades: the outgoing clips, which keep playing while they fade out.

use super::playback::{Blend, ClipId, MAX_CLIPS, Playback, playing};

/// A character's cross-fade. Few characters are fading at any time, so only those hold the room for one.
#[derive(Clone, Debug, Default)]
pub struct Fade(Option<Box<Fading>>);

#[derive(Clone, Debug)]
#[repr(C)] // A fade of one or two clips then lies within 44 bytes.
struct Fading {
    /// From 0 to 1.
    progress: f32,
    rate: f32,
    count: u8,
    outgoing: [Outgoing; MAX_CLIPS],
}

#[derive(Clone, Copy, Debug)]
pub struct Outgoing {
    /// Here `speed` is in cycles per second.
    pub playback: Playback,
    /// The weight relative to the other outgoing clips. These weights sum to 1.
    pub weight: f32,
}

impl Fade {
    #[inline]
    pub fn is_active(&self) -> bool {
        self.0.is_some()
    }

    /// Of the memory that a step will read, to prefetch it.
    #[inline]
    pub fn address(&self) -> *const f32 {
        self.0.as_ref().map_or(std::ptr::null(), |fading| &raw const fading.progress)
    }

    #[inline]
    pub fn outgoing(&self) -> &[Outgoing] {
        self.0.as_ref().map_or(&[], |fading| &fading.outgoing[..fading.count.into()])
    }

    pub fn outgoing_mut(&mut self) -> &mut [Outgoing] {
        self.0.as_mut().map_or(&mut [], |fading| &mut fading.outgoing[..fading.count.into()])
    }

    /// The total weight of the incoming clips: a smoothstep of the fade's progress.
    #[inline]
    pub fn incoming(&self) -> f32 {
        self.0
            .as_ref()
            .map_or(1.0, |fading| fading.progress * fading.progress * (3.0 - 2.0 * fading.progress))
    }

    pub fn has_room_for(&self, clips: usize) -> bool {
        self.outgoing().len() + clips <= MAX_CLIPS
    }

    /// Starts fading out every playing clip from its current weight, so that the pose does not pop. If there
    /// are too many clips, those with the smallest weights are dropped.
    pub fn begin(
        &mut self,
        playback: &Playback,
        blend: Option<&Blend>,
        cycles_per_second: f32,
        seconds: f32,
    ) {
        if seconds <= 0.0 || seconds.is_nan() {
            return self.0 = None;
        }
        let incoming = self.incoming();
        self.outgoing_mut().iter_mut().for_each(|old| old.weight *= 1.0 - incoming);
        let fading = self.0.get_or_insert_with(|| {
            let outgoing = [Outgoing { playback: Playback::new(ClipId::REST), weight: 0.0 }; MAX_CLIPS];
            Box::new(Fading { progress: 0.0, rate: 0.0, count: 0, outgoing })
        });
        for (clip, weight) in playing(playback, blend).filter(|_| incoming > 0.0) {
            let leaving = Outgoing {
                playback: Playback { clip, speed: cycles_per_second, ..*playback },
                weight: weight * incoming,
            };
            if let Some(free) = fading.outgoing.get_mut(usize::from(fading.count)) {
                *free = leaving;
                fading.count += 1;
            } else if let Some(lightest) =
                fading.outgoing.iter_mut().min_by(|a, b| a.weight.total_cmp(&b.weight))
                && lightest.weight < leaving.weight
            {
                *lightest = leaving;
            }
        }
        fading.progress = 0.0;
        fading.rate = seconds.recip();
        let total: f32 = self.outgoing().iter().map(|old| old.weight).sum();
        self.outgoing_mut().iter_mut().for_each(|old| old.weight /= total);
    }

    pub fn step(&mut self, seconds: f32) {
        self.0.take_if(|fading| {
            fading.progress += fading.rate * seconds;
            fading.progress >= 1.0
        });
    }
}
