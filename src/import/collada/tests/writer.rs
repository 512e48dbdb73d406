//! Pieces of small COLLADA files.

pub const IDENTITY: &str = "1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1";
pub const ONE_TRIANGLE: &str = r##"<triangles count="1">VERTEX<p>0 1 2</p></triangles>"##;
pub const SHOW: &str = r##"<instance_geometry url="#sail"/>"##;

/// `head` is the asset and the libraries, and `nodes` begins line 3.
pub fn file(head: &str, nodes: &str) -> String {
    let scene = r##"<scene><instance_visual_scene url="#scene"/></scene>"##;
    format!(
        r##"<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
{head}<library_visual_scenes><visual_scene id="scene">
{nodes}</visual_scene></library_visual_scenes>{scene}</COLLADA>"##
    )
}

pub fn source(id: &str, stride: usize, values: &str) -> String {
    let count = values.split_whitespace().count() / stride;
    let array = if values.starts_with(char::is_alphabetic) { "Name_array" } else { "float_array" };
    one_line(format!(
        r##"<source id="{id}"><{array} id="{id}-array">{values}</{array}><technique_common>
        <accessor source="#{id}-array" count="{count}" stride="{stride}"/></technique_common>
        </source>"##
    ))
}

pub fn input(semantic: &str, source: &str, offset: usize) -> String {
    format!(r##"<input semantic="{semantic}" source="#{source}" offset="{offset}"/>"##)
}

/// The word `VERTEX` in `lists` stands for that input.
pub fn geometry(id: &str, positions: &str, lists: &str) -> String {
    let source = source(&format!("{id}-p"), 3, positions);
    let position = input("POSITION", &format!("{id}-p"), 0);
    let lists = lists.replace("VERTEX", &input("VERTEX", &format!("{id}-v"), 0));
    one_line(format!(
        r##"<library_geometries><geometry id="{id}"><mesh>{source}<vertices id="{id}-v">{position}
        </vertices>{lists}</mesh></geometry></library_geometries>"##
    ))
}

/// The origin, +X and +Y, facing +Z.
pub fn sail() -> String {
    geometry("sail", "0 0 0 1 0 0 0 1 0", ONE_TRIANGLE)
}

/// Each input is a semantic and its values.
pub fn animation(id: &str, target: &str, inputs: &[(&str, &str)]) -> String {
    let name = |semantic| format!("{id}-{semantic}");
    let sources: String =
        inputs.iter().map(|(semantic, values)| source(&name(semantic), 1, values)).collect();
    let inputs: String = inputs.iter().map(|(semantic, _)| input(semantic, &name(semantic), 0)).collect();
    one_line(format!(
        r##"<library_animations><animation id="{id}"><animation>{sources}
        <sampler id="{id}-s">{inputs}</sampler><channel source="#{id}-s" target="{target}"/>
        </animation></animation></library_animations>"##
    ))
}

/// Linear, from time 0 to 1.
pub fn ramp(id: &str, target: &str, values: &str) -> String {
    animation(id, target, &[("INPUT", "0 1"), ("OUTPUT", values)])
}

/// The controller `skin` over `base`, with the one joint `bone`, and the weights 1 and 0.5 to pick from.
pub fn skin(base: &str, bind_shape: &str, inverse_bind: &str, vcount: &str, v: &str) -> String {
    let sources =
        source("joints", 1, "bone") + &source("binds", 16, inverse_bind) + &source("shares", 1, "1 0.5");
    let joint = input("JOINT", "joints", 0);
    let binds = input("INV_BIND_MATRIX", "binds", 0);
    let weight = input("WEIGHT", "shares", 1);
    one_line(format!(
        r##"<library_controllers><controller id="skin"><skin source="#{base}">
        <bind_shape_matrix>{bind_shape}</bind_shape_matrix>{sources}<joints>{joint}{binds}</joints>
        <vertex_weights>{joint}{weight}<vcount>{vcount}</vcount><v>{v}</v></vertex_weights></skin>
        </controller></library_controllers>"##
    ))
}

/// The controller `morph` over `sail`, with the one target `gust` at the weight 0.5.
pub fn morph(method: &str, positions: &str) -> String {
    let sources = source("shapes", 1, "gust") + &source("weights", 1, "0.5");
    let inputs = input("MORPH_TARGET", "shapes", 0) + &input("MORPH_WEIGHT", "weights", 0);
    geometry("gust", positions, "")
        + &one_line(format!(
            r##"<library_controllers><controller id="morph">
            <morph source="#sail" method="{method}">{sources}<targets>{inputs}</targets></morph>
            </controller></library_controllers>"##
        ))
}

/// Keeps every library on line 2, so that tests can name the line of an error.
fn one_line(xml: String) -> String {
    xml.lines().map(str::trim).collect()
}
