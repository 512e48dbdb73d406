//! The XML tree: references between elements, lists of numbers, and faults that give a line.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::f32::consts::FRAC_PI_2;
use std::fmt::Display;
use std::rc::Rc;

use glam::Quat;
use percent_encoding::percent_decode_str;
use roxmltree::{Error, NodeId, ParsingOptions};

use super::source::Source;
use crate::import::dcc::{Builder, parse_number};
use crate::import::error::{Fault, Within};
use crate::limits::{NESTING, XML_ATTRIBUTES, XML_NODES};

/// More kinds of element than a reference can ask for.
const NAMESAKES: usize = 32;

pub type Element<'a> = roxmltree::Node<'a, 'a>;

pub fn parse(text: &str) -> Result<roxmltree::Document<'_>, Fault> {
    // The parser's time grows with the square of an element's attributes.
    for tag in text.split('<').filter(|tag| tag.len() > 1024 && !tag.starts_with('!')) {
        let count = |wanted: &[u8]| tag.bytes().filter(|byte| wanted.contains(byte)).count();
        if tag.contains('=') {
            XML_ATTRIBUTES.check(count(b"=").min(count(b"\"'") / 2))?;
        }
    }
    let options =
        ParsingOptions { allow_dtd: false, nodes_limit: XML_NODES.most as u32, ..Default::default() };
    roxmltree::Document::parse_with_options(text, options).map_err(|error| match error {
        Error::DtdDetected => {
            Fault::new("it has a DTD, which COLLADA does not use; entities are not expanded")
        }
        Error::NodesLimitReached => {
            Fault::new(format_args!("more than the limit of {} XML nodes", XML_NODES.most))
        }
        Error::UnclosedRootNode | Error::UnexpectedEndOfStream => {
            Fault::new(format_args!("the file is cut short at line {}", text.lines().count()))
        }
        error => Fault::new(format_args!("line {}: bad XML: {error}", error.pos().row)),
    })
}

pub struct Document<'a> {
    pub root: Element<'a>,
    pub metres_per_unit: f32,
    pub model_from_file: Quat,
    /// The first element of each kind.
    ids: HashMap<&'a str, Vec<Element<'a>>>,
    pub(super) sources: RefCell<HashMap<NodeId, Rc<Source<'a>>>>,
    work_left: Cell<usize>,
}

impl<'a> Document<'a> {
    pub fn new(xml: &'a roxmltree::Document<'a>, builder: &mut Builder) -> Result<Self, Fault> {
        let root = xml.root_element();
        if root.kind() != "COLLADA" {
            return Err(root.fault("the root element is not <COLLADA>"));
        }
        let (metres_per_unit, model_from_file) = space(root.child("asset"), (1.0, Quat::IDENTITY))?;
        let (mut ids, mut depths) = (HashMap::<_, Vec<Element>>::new(), Vec::<(NodeId, usize)>::new());
        for element in root.descendants().filter(Element::is_element) {
            while depths.pop_if(|open| Some(open.0) != element.parent().map(|parent| parent.id())).is_some() {
            }
            // A chain of joints may be as long as the limit on nodes allows.
            let depth = depths.last().map_or(0, |open| open.1) + usize::from(element.kind() != "node");
            NESTING.check(depth).at(element)?;
            depths.push((element.id(), depth));

            if let Some(namesakes) = element.attribute("id").map(|id| ids.entry(id).or_default())
                && namesakes.len() < NAMESAKES
                && namesakes.iter().all(|other| other.kind() != element.kind())
            {
                namesakes.push(element);
            }
            let outer = (metres_per_unit, model_from_file);
            if element.kind() == "asset" && space(Some(element), outer)? != outer {
                builder
                    .repair("Parts of the file state a unit or up axis of their own; the file's are used.");
            }
        }
        let work_left = Cell::new(20_000_000 + 16 * xml.input_text().len());
        Ok(Self { root, metres_per_unit, model_from_file, ids, sources: RefCell::default(), work_left })
    }

    /// Counts work that a reference repeats, so that a small file cannot ask for endless work.
    pub fn spend(&self, element: Element, work: usize) -> Result<(), Fault> {
        let left = self.work_left.get().checked_sub(work);
        self.work_left
            .set(left.ok_or_else(|| element.fault("references multiply the file's size beyond reason"))?);
        Ok(())
    }

    /// The items of every library of one kind: `<animation>`s of `<library_animations>`.
    pub fn library(&self, library: &'static str, kind: &'static str) -> impl Iterator<Item = Element<'a>> {
        self.root.all(library).flat_map(move |library| library.all(kind))
    }

    /// The elements with an id. There should be one, but some exporters give a node, its geometry
    /// and its material the same.
    pub fn with_id(&self, url: &str) -> &[Element<'a>] {
        let id = url.strip_prefix('#').unwrap_or(url);
        let found = self.ids.get(id).or_else(|| self.ids.get(&*percent_decode_str(id).decode_utf8_lossy()));
        found.map_or(&[], Vec::as_slice)
    }

    /// The element, of one of `kinds`, that a URL refers to.
    pub fn find(&self, url: &str, kinds: &[&str]) -> Option<Element<'a>> {
        self.with_id(url).iter().copied().find(|element| kinds.contains(&element.kind()))
    }

    /// As [`Self::find`], for an element that `from` cannot do without.
    pub fn follow(&self, from: Element, url: &str, kinds: &[&str]) -> Result<Element<'a>, Fault> {
        self.find(url, kinds).ok_or_else(|| match self.with_id(url) {
            [other, ..] => {
                from.fault(format_args!("\"{url}\" is a <{}>, not a <{}>", other.kind(), kinds[0]))
            }
            [] if url.find('#') > Some(0) => {
                from.fault(format_args!("\"{url}\" is in another file, which is not read"))
            }
            [] => from.fault(format_args!("\"{url}\" does not exist")),
        })
    }

    /// As [`Self::follow`], for the URL in an attribute that `from` must have.
    pub fn link(&self, from: Element<'a>, attribute: &str, kinds: &[&str]) -> Result<Element<'a>, Fault> {
        self.follow(from, from.required_attribute(attribute)?, kinds)
    }
}

/// The unit and the turn to Y up that an `<asset>` states, or else those of `outer`.
fn space(asset: Option<Element>, outer: (f32, Quat)) -> Result<(f32, Quat), Fault> {
    let (mut metres, mut turn) = outer;
    if let Some(unit) = asset.and_then(|asset| asset.child("unit")) {
        // Exporters in some locales write a decimal comma here alone.
        metres = parse_number(&unit.attribute("meter").unwrap_or("1").trim().replace(',', ".")).at(unit)?;
        if metres <= 0.0 {
            return Err(unit.fault(format_args!("the unit is {metres} metres long")));
        }
    }
    if let Some(axis) = asset.and_then(|asset| asset.child("up_axis")) {
        turn = match axis.word() {
            "X_UP" => Quat::from_rotation_z(FRAC_PI_2),
            "Y_UP" | "" => Quat::IDENTITY,
            "Z_UP" => Quat::from_rotation_x(-FRAC_PI_2),
            other => return Err(axis.fault(format_args!("\"{other:.40}\" is not X_UP, Y_UP or Z_UP"))),
        };
    }
    Ok((metres, turn))
}

/// What reading COLLADA asks of an element.
pub trait Xml<'a>: Copy {
    /// The tag, without its namespace.
    fn kind(self) -> &'a str;
    /// What an artist calls it.
    fn label(self) -> &'a str;
    fn all(self, kind: &'static str) -> impl Iterator<Item = Element<'a>> + Clone;
    fn required_attribute(self, name: &str) -> Result<&'a str, Fault>;
    /// A whole number in an attribute.
    fn count(self, name: &str) -> Result<Option<usize>, Fault>;
    /// All of its text, trimmed.
    fn word(self) -> &'a str;
    fn words(self) -> impl Iterator<Item = &'a str>;
    fn place(self) -> String;

    fn fault(self, cause: impl Display) -> Fault {
        Err::<(), _>(Fault::new(cause)).within(|| self.place()).unwrap_err()
    }

    fn child(self, kind: &'static str) -> Option<Element<'a>> {
        self.all(kind).next()
    }

    fn required(self, kind: &'static str) -> Result<Element<'a>, Fault> {
        self.child(kind).ok_or_else(|| self.fault(format_args!("there is no <{kind}>")))
    }

    /// Its `<input>` with this semantic.
    fn input(self, semantic: &str) -> Option<Element<'a>> {
        self.all("input").find(|input| input.attribute("semantic") == Some(semantic))
    }

    fn required_input(self, semantic: &str) -> Result<Element<'a>, Fault> {
        self.input(semantic).ok_or_else(|| self.fault(format_args!("there is no {semantic} input")))
    }

    fn numbers(self) -> Result<Vec<f32>, Fault> {
        self.words().map(parse_number).collect::<Result<_, _>>().within(|| self.place())
    }

    fn integers<T: std::str::FromStr>(self) -> Result<Vec<T>, Fault> {
        let bad = |word: &str| self.fault(format_args!("\"{word:.40}\" is not an index or a count"));
        self.words().map(|word| word.parse().map_err(|_| bad(word))).collect()
    }
}

impl<'a> Xml<'a> for Element<'a> {
    fn kind(self) -> &'a str {
        self.tag_name().name()
    }

    fn label(self) -> &'a str {
        let mut labels = ["name", "id", "sid"].into_iter().filter_map(|name| self.attribute(name));
        labels.find(|label| !label.is_empty()).unwrap_or_default()
    }

    fn all(self, kind: &'static str) -> impl Iterator<Item = Element<'a>> + Clone {
        self.children().filter(move |child| child.kind() == kind)
    }

    fn required_attribute(self, name: &str) -> Result<&'a str, Fault> {
        self.attribute(name).ok_or_else(|| self.fault(format_args!("there is no `{name}` attribute")))
    }

    fn count(self, name: &str) -> Result<Option<usize>, Fault> {
        let Some(text) = self.attribute(name) else { return Ok(None) };
        let bad = |_| self.fault(format_args!("`{name}` is \"{text:.40}\", not a count"));
        Ok(Some(text.trim().parse::<u32>().map_err(bad)? as usize))
    }

    fn word(self) -> &'a str {
        self.text().unwrap_or_default().trim()
    }

    fn words(self) -> impl Iterator<Item = &'a str> {
        // A comment splits the text in two.
        let texts = self.children().filter(Element::is_text);
        texts.flat_map(|text| text.text().unwrap_or_default().split_ascii_whitespace())
    }

    fn place(self) -> String {
        format!("line {}, <{}>", self.document().text_pos_at(self.range().start).row, self.kind())
    }
}

/// Gives a fault the line of an element.
pub trait At<T> {
    fn at(self, element: Element) -> Result<T, Fault>;
}

impl<T, E: Into<Fault>> At<T> for Result<T, E> {
    fn at(self, element: Element) -> Result<T, Fault> {
        self.within(|| element.place())
    }
}
