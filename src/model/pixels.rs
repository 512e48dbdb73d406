//! An image's pixels, which take memory only while they are needed.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;
use std::panic::RefUnwindSafe;
use std::sync::{Arc, OnceLock};

use crate::digest::Digest;

type Rgba = [u8; 4];

/// RGBA pixels. Those of an image file are held as that file, which is many times smaller. Clones share them.
///
/// [`Self::read`] decodes them for one use. Dereferencing decodes them for good.
#[derive(Clone)]
pub struct Pixels(Arc<Source>);

struct Source {
    count: usize,
    is_opaque: bool,
    digest: Digest,
    held: OnceLock<Vec<Rgba>>,
    /// `None` if the pixels are held from the start.
    remake: Option<Box<dyn Fn() -> Vec<Rgba> + Send + Sync + RefUnwindSafe>>,
}

impl Source {
    fn describing(pixels: &[Rgba]) -> Self {
        Self {
            count: pixels.len(),
            is_opaque: pixels.iter().fold(u8::MAX, |alpha, pixel| alpha & pixel[3]) == u8::MAX,
            digest: Digest::of(pixels),
            held: OnceLock::new(),
            remake: None,
        }
    }
}

impl Pixels {
    /// Stands for `pixels` without holding them. `remake` must give the same pixels each time.
    pub fn remade_by(
        pixels: &[Rgba],
        remake: impl Fn() -> Vec<Rgba> + Send + Sync + RefUnwindSafe + 'static,
    ) -> Self {
        Self(Arc::new(Source { remake: Some(Box::new(remake)), ..Source::describing(pixels) }))
    }

    pub fn read(&self) -> Cow<'_, [Rgba]> {
        self.0.held.get().map_or_else(|| Cow::Owned(self.remake()), |held| Cow::Borrowed(&held[..]))
    }

    /// How many there are, without decoding them.
    pub fn count(&self) -> usize {
        self.0.count
    }

    pub fn is_opaque(&self) -> bool {
        self.0.is_opaque
    }

    fn remake(&self) -> Vec<Rgba> {
        self.0.remake.as_ref().expect("pixels are held unless they can be remade")()
    }
}

impl From<Vec<Rgba>> for Pixels {
    fn from(pixels: Vec<Rgba>) -> Self {
        let source = Source::describing(&pixels);
        Self(Arc::new(Source { held: pixels.into(), ..source }))
    }
}

impl FromIterator<Rgba> for Pixels {
    fn from_iter<I: IntoIterator<Item = Rgba>>(pixels: I) -> Self {
        Vec::from_iter(pixels).into()
    }
}

impl Deref for Pixels {
    type Target = [Rgba];

    fn deref(&self) -> &[Rgba] {
        self.0.held.get_or_init(|| self.remake())
    }
}

impl PartialEq for Pixels {
    fn eq(&self, other: &Self) -> bool {
        self.0.digest == other.0.digest
    }
}

/// Shows the digest, so that [`Digest::of_value`] tells images apart by their content.
impl fmt::Debug for Pixels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Pixels").field(&self.0.digest).finish()
    }
}
