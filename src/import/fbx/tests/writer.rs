//! Small FBX files, in ASCII and in binary.

use base64::prelude::{BASE64_STANDARD, Engine};

const TICKS_PER_SECOND: f64 = 46_186_158_000.0;
pub const STEP: u32 = 0x2;
pub const LINEAR: u32 = 0x4;
/// With flat tangents.
pub const CUBIC: u32 = 0x408;

/// Objects are known by their ids, and 0 is the root. Properties are written `Name=1,2,3; Other=4`.
pub struct Fbx {
    pub settings: String,
    objects: String,
    connections: String,
    last_id: u32,
}

impl Fbx {
    /// Y up, in metres.
    pub fn new() -> Self {
        let settings = "UnitScaleFactor=100".into();
        Self { settings, objects: String::new(), connections: String::new(), last_id: 100 }
    }

    /// `title` is `Class::name`.
    pub fn object(&mut self, kind: &str, title: &str, subtype: &str, parent: Option<u32>, body: &str) -> u32 {
        self.last_id += 1;
        let id = self.last_id;
        self.objects += &format!("{kind}: {id}, \"{title}\", \"{subtype}\" {{\n{body}}}\n");
        parent.inspect(|&parent| self.connect(id, parent, ""));
        id
    }

    pub fn connect(&mut self, child: u32, parent: u32, property: &str) {
        self.connections += &match property {
            "" => format!("C: \"OO\", {child}, {parent}\n"),
            _ => format!("C: \"OP\", {child}, {parent}, \"{property}\"\n"),
        };
    }

    pub fn node(&mut self, name: &str, parent: u32, values: &str) -> u32 {
        let inherit = if values.contains("InheritType") { "" } else { "InheritType=1;" };
        self.object(
            "Model",
            &format!("Model::{name}"),
            "Null",
            Some(parent),
            &properties(&[inherit, values].concat()),
        )
    }

    pub fn bone(&mut self, name: &str, parent: u32, values: &str) -> u32 {
        let bone = self.node(name, parent, values);
        self.object("NodeAttribute", "NodeAttribute::", "LimbNode", Some(bone), "");
        bone
    }

    pub fn geometry(&mut self, node: u32, vertices: &str, polygons: &str, layers: &str) -> u32 {
        let body = array("Vertices", vertices) + &array("PolygonVertexIndex", polygons) + layers;
        self.object("Geometry", "Geometry::", "Mesh", Some(node), &body)
    }

    /// The origin, +X and +Y, facing +Z.
    pub fn triangle(&mut self, node: u32) -> u32 {
        self.geometry(node, "0,0,0,1,0,0,0,1,0", "0,1,-3", "")
    }

    pub fn skin(&mut self, geometry: u32, body: &str) -> u32 {
        self.object("Deformer", "Deformer::", "Skin", Some(geometry), body)
    }

    pub fn cluster(
        &mut self,
        skin: u32,
        bone: u32,
        vertices: &str,
        weights: &str,
        bone_from_mesh: glam::Mat4,
    ) {
        let matrix = list(bone_from_mesh.to_cols_array());
        let body =
            [("Indexes", vertices), ("Weights", weights), ("Transform", &matrix), ("TransformLink", &matrix)];
        let body = body.map(|(name, values)| array(name, values)).concat();
        let cluster = self.object("Deformer", "SubDeformer::", "Cluster", Some(skin), &body);
        self.connect(bone, cluster, "");
    }

    /// Each shape is its full weight in percent, a vertex, and that vertex's offset.
    pub fn channel(&mut self, geometry: u32, name: &str, percent: f32, shapes: &[(f32, &str, &str)]) -> u32 {
        let deformer = self.object("Deformer", "Deformer::", "BlendShape", Some(geometry), "");
        let body = properties(&format!("DeformPercent={percent}"))
            + &array("FullWeights", &list(shapes.iter().map(|shape| shape.0)));
        let channel = self.object(
            "Deformer",
            &format!("SubDeformer::{name}"),
            "BlendShapeChannel",
            Some(deformer),
            &body,
        );
        for (_, vertex, offset) in shapes {
            let body = array("Indexes", vertex) + &array("Vertices", offset);
            self.object("Geometry", "Geometry::", "Shape", Some(channel), &body);
        }
        channel
    }

    /// Adds a take, and returns the id of its layer.
    pub fn take(&mut self, name: &str, start: f64, end: f64) -> u32 {
        let range = properties(&format!("LocalStart={}; LocalStop={}", ticks(start), ticks(end)));
        let stack = self.object("AnimationStack", &format!("AnimStack::{name}"), "", None, &range);
        self.object("AnimationLayer", "AnimLayer::", "", Some(stack), "")
    }

    /// Drives one component, such as `Lcl Rotation|Z`, with `(seconds, value)` keys.
    pub fn curve(
        &mut self,
        layer: u32,
        target: u32,
        component: &str,
        kind: u32,
        keys: &[(f64, f32)],
        extra: &str,
    ) {
        let (property, axis) = component.split_once('|').unwrap_or((component, component));
        let defaults =
            if property == "Lcl Scaling" { properties("d|X=1; d|Y=1; d|Z=1") } else { String::new() };
        let value = self.object("AnimationCurveNode", "AnimCurveNode::", "", Some(layer), &defaults);
        self.connect(value, target, property);
        let body = array("KeyTime", &list(keys.iter().map(|key| ticks(key.0))))
            + &array("KeyValueFloat", &list(keys.iter().map(|key| key.1)))
            + &array("KeyAttrFlags", &kind.to_string())
            + &array("KeyAttrDataFloat", "0,0,0,0")
            + &array("KeyAttrRefCount", &keys.len().to_string());
        let curve = self.object("AnimationCurve", "AnimCurve::", "", None, &(body + extra));
        self.connect(curve, value, &format!("d|{axis}"));
    }

    pub fn material(&mut self, node: u32, name: &str, values: &str) -> u32 {
        let shading = if values.contains("3dsMax") { "unknown" } else { "phong" };
        let body = format!("ShadingModel: \"{shading}\"\n{}", properties(values));
        self.object("Material", &format!("Material::{name}"), "", Some(node), &body)
    }

    pub fn texture(&mut self, material: u32, property: &str, file: &str, content: &[u8], values: &str) {
        let name = format!("RelativeFilename: \"{file}\"\n");
        let texture = self.object("Texture", "Texture::", "", None, &(properties(values) + &name));
        self.connect(texture, material, property);
        if !content.is_empty() {
            let body = format!("{name}Content: \"{}\"\n", BASE64_STANDARD.encode(content));
            self.object("Video", "Video::", "Clip", Some(texture), &body);
        }
    }

    pub fn ascii(&self) -> String {
        let Self { objects, connections, .. } = self;
        let axes = "UpAxis=1; UpAxisSign=1; FrontAxis=2; FrontAxisSign=1; CoordAxis=0; CoordAxisSign=1;";
        let axes = if self.settings.contains("Axis") { "" } else { axes };
        let settings = properties(&[axes, &self.settings].concat());
        format!(
            "; FBX 7.4.0 project file\nFBXHeaderExtension: {{\nFBXVersion: 7400\n}}\n\
             GlobalSettings: {{\n{settings}}}\nObjects: {{\n{objects}}}\nConnections: {{\n{connections}}}\n"
        )
    }

    /// The binary encoding, converted from the ASCII file, which has one record on each line.
    pub fn binary(&self) -> Vec<u8> {
        let mut file = [&b"Kaydara FBX Binary  \0\x1a\0"[..], &7400u32.to_le_bytes()].concat();
        let mut open = Vec::new();
        for line in self.ascii().lines().skip(1) {
            if let Some((name, rest)) = line.trim().split_once(": ") {
                let (count, values) = binary_values(name, rest.trim_end_matches('{').trim());
                open.push(file.len());
                file.extend([0, count as u32, values.len() as u32].map(u32::to_le_bytes).concat());
                file.extend([&[name.len() as u8], name.as_bytes(), &values].concat());
            } else {
                file.extend([0; 13]);
            }
            if !line.ends_with('{') {
                let end = file.len() as u32;
                file[open.pop().unwrap()..][..4].copy_from_slice(&end.to_le_bytes());
            }
        }
        file.extend([0; 13]);
        file
    }
}

fn binary_values(name: &str, text: &str) -> (usize, Vec<u8>) {
    let sized = |code: u8, bytes: &[u8]| [&[code][..], &(bytes.len() as u32).to_le_bytes(), bytes].concat();
    let real = |word: &str| word.parse::<f64>().unwrap().to_le_bytes();
    if let Some((_, items)) = text.split_once("{ a: ") {
        let items: Vec<&str> = items.trim_end_matches(" }").split(',').collect();
        let whole: Result<Vec<_>, _> = items.iter().map(|item| item.parse().map(i64::to_le_bytes)).collect();
        let (code, data) =
            whole.map_or_else(|_| (b'd', items.iter().copied().map(real).collect()), |whole| (b'l', whole));
        let header = [data.len() as u32, 0, data.len() as u32 * 8].map(u32::to_le_bytes);
        return (1, [vec![code], header.concat(), data.concat()].concat());
    }
    let value = |word: &str| match (
        word.strip_prefix('"').map(|word| word.trim_end_matches('"')),
        word.parse::<i64>(),
    ) {
        (Some(text), _) if name == "Content" => sized(b'R', &BASE64_STANDARD.decode(text).unwrap()),
        (Some(text), _) => sized(b'S', text.rsplit("::").collect::<Vec<_>>().join("\0\x01").as_bytes()),
        (None, Ok(whole)) => [&b"L"[..], &whole.to_le_bytes()].concat(),
        (None, Err(_)) => [&b"D"[..], &real(word)].concat(),
    };
    let values: Vec<Vec<u8>> =
        text.split(',').map(str::trim).filter(|word| !word.is_empty()).map(value).collect();
    (values.len(), values.concat())
}

fn ticks(seconds: f64) -> i64 {
    (seconds * TICKS_PER_SECOND) as i64
}

fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(",")
}

fn array(name: &str, values: &str) -> String {
    format!("{name}: *{} {{ a: {values} }}\n", values.split(',').count())
}

fn properties(values: &str) -> String {
    let pairs = values.split(';').filter_map(|pair| pair.trim().split_once('='));
    let lines: String =
        pairs.map(|(name, value)| format!("P: \"{name}\", \"\", \"\", \"A\", {value}\n")).collect();
    format!("Properties70: {{\n{lines}}}\n")
}

/// A layer element with one value for each vertex, polygon or corner, as `mapping` says.
pub fn layer(kind: &str, mapping: &str, values_name: &str, values: &str) -> String {
    let values = array(values_name, values);
    format!(
        "LayerElement{kind}: 0 {{\nMappingInformationType: \"{mapping}\"\n\
         ReferenceInformationType: \"Direct\"\n{values}}}\n"
    )
}
