//! A whole file: its unit and up axis, and the references between its elements.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::f32::consts::FRAC_PI_2;
use std::rc::Rc;

use glam::Quat;
use percent_encoding::percent_decode_str;
use roxmltree::NodeId;

use super::source::{ARRAYS, Source};
use super::xml::{At, Element, Xml};
use crate::import::dcc::{Builder, parse_number};
use crate::import::error::ReadError;
use crate::limits::NESTING;

/// Caps the elements kept for one id. It is more than the kinds of element that a reference can ask for.
const MAX_ELEMENTS_PER_ID: usize = 32;

pub struct Document<'a> {
    pub root: Element<'a>,
    pub metres_per_unit: f32,
    pub model_from_file: Quat,
    /// For each id, the first element of each kind that has the id.
    ids: HashMap<&'a str, Vec<Element<'a>>>,
    sources: RefCell<HashMap<NodeId, Rc<Source<'a>>>>,
    budget_left: Cell<usize>,
}

impl<'a> Document<'a> {
    pub fn new(xml: &'a roxmltree::Document<'a>, builder: &mut Builder) -> Result<Self, ReadError> {
        let root = xml.root_element();
        if root.kind() != "COLLADA" {
            return Err(root.error("the root element is not <COLLADA>"));
        }
        let (metres_per_unit, model_from_file) =
            unit_and_up_axis(root.child("asset"), (1.0, Quat::IDENTITY))?;
        let mut ids = HashMap::<_, Vec<Element>>::new();
        let mut depths = Vec::<(NodeId, usize)>::new();
        for element in root.descendants().filter(Element::is_element) {
            while depths.pop_if(|open| Some(open.0) != element.parent().map(|parent| parent.id())).is_some() {
            }
            // `<node>` does not count as nesting, because a chain of joints may be as long as the limit on
            // nodes allows.
            let depth = depths.last().map_or(0, |open| open.1) + usize::from(element.kind() != "node");
            NESTING.check(depth).at(element)?;
            depths.push((element.id(), depth));

            if let Some(same_id) = element.attribute("id").map(|id| ids.entry(id).or_default())
                && same_id.len() < MAX_ELEMENTS_PER_ID
                && same_id.iter().all(|other| other.kind() != element.kind())
            {
                same_id.push(element);
            }
            let outer = (metres_per_unit, model_from_file);
            if element.kind() == "asset" && unit_and_up_axis(Some(element), outer)? != outer {
                builder
                    .repair("Parts of the file state a unit or up axis of their own; the file's are used.");
            }
        }
        let budget_left = Cell::new(20_000_000 + 16 * xml.input_text().len());
        Ok(Self { root, metres_per_unit, model_from_file, ids, sources: RefCell::default(), budget_left })
    }

    /// Charges the budget for work that references can repeat, so that a small file cannot cause endless
    /// work.
    pub fn charge(&self, element: Element, work: usize) -> Result<(), ReadError> {
        let left = self.budget_left.get().checked_sub(work);
        self.budget_left
            .set(left.ok_or_else(|| element.error("references multiply the file's size beyond reason"))?);
        Ok(())
    }

    /// The items of every library of one kind: `<animation>`s of `<library_animations>`.
    pub fn library(&self, library: &'static str, kind: &'static str) -> impl Iterator<Item = Element<'a>> {
        self.root.all(library).flat_map(move |library| library.all(kind))
    }

    /// The elements whose id `url` names. An id should be unique, but some exporters give the same id to a
    /// node, its geometry and its material.
    pub fn with_id(&self, url: &str) -> &[Element<'a>] {
        let id = url.strip_prefix('#').unwrap_or(url);
        let found = self.ids.get(id).or_else(|| self.ids.get(&*percent_decode_str(id).decode_utf8_lossy()));
        found.map_or(&[], Vec::as_slice)
    }

    /// The element, of one of `kinds`, that a URL refers to.
    pub fn find(&self, url: &str, kinds: &[&str]) -> Option<Element<'a>> {
        self.with_id(url).iter().copied().find(|element| kinds.contains(&element.kind()))
    }

    /// Like [`Self::find`], but a missing element is an error, reported at `from`.
    pub fn follow(&self, from: Element, url: &str, kinds: &[&str]) -> Result<Element<'a>, ReadError> {
        self.find(url, kinds).ok_or_else(|| match self.with_id(url) {
            [other, ..] => {
                from.error(format_args!("\"{url}\" is a <{}>, not a <{}>", other.kind(), kinds[0]))
            }
            [] if url.find('#') > Some(0) => {
                from.error(format_args!("\"{url}\" is in another file, which is not read"))
            }
            [] => from.error(format_args!("\"{url}\" does not exist")),
        })
    }

    /// Like [`Self::follow`], for the URL in a required attribute of `from`.
    pub fn link(&self, from: Element<'a>, attribute: &str, kinds: &[&str]) -> Result<Element<'a>, ReadError> {
        self.follow(from, from.required_attribute(attribute)?, kinds)
    }

    /// The source that an `<input>` refers to.
    pub fn source(&self, input: Element<'a>) -> Result<Rc<Source<'a>>, ReadError> {
        let element = self.link(input, "source", &["source"])?;
        if let Some(known) = self.sources.borrow().get(&element.id()) {
            return Ok(known.clone());
        }
        let accessor = element.required("technique_common")?.required("accessor")?;
        let url = accessor.attribute("source").unwrap_or_default();
        let inner = element.children().find(|child| ARRAYS.contains(&child.kind()));
        let is_meant = |array: &Element| {
            let id = url.trim_start_matches('#');
            array.attribute("id") == Some(id) || self.with_id(id).is_empty()
        };
        let array = inner.filter(is_meant).map_or_else(|| self.follow(accessor, url, &ARRAYS), Ok)?;
        self.charge(element, array.range().len())?;
        let source = Rc::new(Source::read(element, accessor, array)?);
        self.sources.borrow_mut().insert(element.id(), source.clone());
        Ok(source)
    }
}

/// The metres per unit and the rotation to Y up that an `<asset>` states. Each defaults to its value in
/// `outer`.
fn unit_and_up_axis(asset: Option<Element>, outer: (f32, Quat)) -> Result<(f32, Quat), ReadError> {
    let (mut metres, mut rotation) = outer;
    if let Some(unit) = asset.and_then(|asset| asset.child("unit")) {
        // In some locales, exporters write a decimal comma in this attribute, though nowhere else.
        metres = parse_number(&unit.attribute("meter").unwrap_or("1").trim().replace(',', ".")).at(unit)?;
        if metres <= 0.0 {
            return Err(unit.error(format_args!("the unit is {metres} metres long")));
        }
    }
    if let Some(axis) = asset.and_then(|asset| asset.child("up_axis")) {
        rotation = match axis.word() {
            "X_UP" => Quat::from_rotation_z(FRAC_PI_2),
            "Y_UP" | "" => Quat::IDENTITY,
            "Z_UP" => Quat::from_rotation_x(-FRAC_PI_2),
            other => return Err(axis.error(format_args!("\"{other:.40}\" is not X_UP, Y_UP or Z_UP"))),
        };
    }
    Ok((metres, rotation))
}
