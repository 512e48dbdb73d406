//! MTL material libraries, with the PBR extension (`Pr`, `Pm`, `Ke`, `norm`).

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use glam::{Affine2, Vec2, Vec3};

use super::statements::{Statement, for_each_statement};
use crate::import::dcc::{Builder, Surface, flip_v, roughness_from_shininess};
use crate::import::error::ReadError;
use crate::import::files;
use crate::model::{Map, Material, Wrap};

/// The materials of all the libraries that a file names.
#[derive(Default)]
pub struct Library {
    definitions: HashMap<String, Definition>,
    /// True if a library could not be read. Undefined materials then get no repair notes of their own.
    is_incomplete: bool,
}

/// The statements under one `newmtl`, by keyword in lower case.
#[derive(Default)]
struct Definition {
    /// The folder of the material's library, relative to the model.
    folder: PathBuf,
    /// A single number fills all three components.
    values: HashMap<String, Vec3>,
    maps: HashMap<String, String>,
}

impl Library {
    /// Reads the libraries. A missing or damaged library leaves its materials plain white, and the model
    /// still loads.
    pub fn open(model_path: &Path, references: &[String], builder: &mut Builder) -> Self {
        let mut library = Self::default();
        let mut opened = HashSet::new();
        for line in references {
            // A line lists several files, or names one with spaces in it.
            let is_list = line.split_ascii_whitespace().all(|word| word.to_lowercase().ends_with(".mtl"));
            let names =
                if is_list { line.split_ascii_whitespace().collect() } else { vec![line.trim_matches('"')] };
            for name in names {
                let path =
                    files::find_beside(model_path, name, &mut builder.model).unwrap_or_else(|_| name.into());
                if !opened.insert(path.clone()) {
                    continue;
                }
                let beside_model = path.strip_prefix(model_path.parent().unwrap_or(Path::new("")));
                let folder = beside_model.unwrap_or(&path).parent().unwrap_or(Path::new(""));
                let bytes = files::read_beside(model_path, name, &mut builder.model);
                if let Err(error) = bytes.and_then(|bytes| library.read(name, folder, &bytes, builder)) {
                    builder.repair(format!("The materials of library \"{name}\" are plain white: {error}."));
                    library.is_incomplete = true;
                }
            }
        }
        library
    }

    fn read(
        &mut self,
        name: &str,
        folder: &Path,
        bytes: &[u8],
        builder: &mut Builder,
    ) -> Result<(), ReadError> {
        let mut current = None;
        let text = builder.decode(&format!("\"{name}\""), bytes)?;
        for_each_statement(&text, |statement| {
            if statement.keyword == "newmtl" {
                let definition = Definition { folder: folder.to_owned(), ..Definition::default() };
                self.definitions.insert(statement.rest.to_owned(), definition);
                current = Some(statement.rest.to_owned());
            } else if let Some(definition) = current.as_ref().and_then(|name| self.definitions.get_mut(name))
                && let Err(error) = definition.read(statement)
            {
                builder.repair(format!("Line {} of \"{name}\" is skipped: {error}.", statement.line));
            }
            Ok(())
        })
    }

    /// Adds the named material to the model.
    pub fn material(&self, name: &str, builder: &mut Builder) -> Result<usize, ReadError> {
        let surface = match self.definitions.get(name) {
            Some(definition) => definition.surface(builder)?,
            None => {
                if !self.is_incomplete {
                    builder.repair(format!("Material \"{name}\" is in no library, so it is plain white."));
                }
                Surface::default()
            }
        };
        let factors = Material { name: name.to_owned(), ..surface.factors };
        builder.add_material(Surface { factors, ..surface })
    }
}

impl Definition {
    fn read(&mut self, statement: Statement) -> Result<(), ReadError> {
        let keyword = statement.keyword.to_ascii_lowercase();
        if matches!(&*keyword, "kd" | "ke" | "tf" | "d" | "tr" | "ns" | "pr" | "pm" | "illum") {
            let (numbers, count) = statement.numbers::<3>(1)?;
            self.values.insert(keyword, if count < 3 { Vec3::splat(numbers[0]) } else { numbers.into() });
        } else if keyword.starts_with("map_") || matches!(&*keyword, "bump" | "norm") {
            self.maps.insert(keyword, statement.rest.to_owned());
        }
        Ok(())
    }

    fn surface(&self, builder: &mut Builder) -> Result<Surface, ReadError> {
        let mut map = |keywords: &[&str]| match keywords.iter().find_map(|&keyword| self.maps.get(keyword)) {
            Some(arguments) => self.map(arguments, builder),
            None => Ok(None),
        };
        let mut surface = Surface {
            color: map(&["map_kd"])?,
            has_color_map: self.maps.contains_key("map_kd"),
            opacity: map(&["map_d"])?,
            normal: map(&["norm", "map_kn"])?,
            bump: map(&["map_bump", "bump"])?,
            emissive: map(&["map_ke"])?,
            roughness: map(&["map_pr"])?,
            metallic: map(&["map_pm"])?,
            ..Surface::default()
        };

        let number = |keyword: &str| self.values.get(keyword).map(|value| value.element_sum() / 3.0);
        // Maya writes black for a colour that a map drives.
        let color = |keyword: &str, is_mapped: bool| match self.values.get(keyword) {
            Some(&Vec3::ZERO) | None if is_mapped => Some(Vec3::ONE),
            value => value.copied(),
        };
        // Maya also writes no `d`, and puts opacity in `Tf` under illumination model 4.
        let maya_opacity = number("tf").filter(|_| number("illum") == Some(4.0));
        let opacity = number("d").or(number("tr").map(|clear| 1.0 - clear)).or(maya_opacity);

        let factors = &mut surface.factors;
        factors.base_color =
            color("kd", surface.has_color_map).unwrap_or(Vec3::ONE).extend(opacity.unwrap_or(1.0));
        factors.emissive = color("ke", surface.emissive.is_some()).unwrap_or_default();
        let roughness = number("pr").or(number("ns").map(roughness_from_shininess));
        factors.roughness = surface.roughness.map_or(roughness.unwrap_or(factors.roughness), |_| 1.0);
        factors.metallic = surface.metallic.map_or(number("pm").unwrap_or(0.0), |_| 1.0);
        Ok(surface)
    }

    /// Parses a map statement. Options such as `-s 2 2 1` come first, and the rest is the file's name.
    fn map(&self, mut arguments: &str, builder: &mut Builder) -> Result<Option<Map>, ReadError> {
        let mut scale = Vec2::ONE;
        let mut offset = Vec2::ZERO;
        let mut wrap = Wrap::Repeat;
        while let Some((option, mut rest)) = split_word(arguments).filter(|(word, _)| word.starts_with('-')) {
            let mut numbers = Vec::new();
            while let Some((word, after)) = split_word(rest) {
                match word.parse::<f32>() {
                    Ok(number) if number.is_finite() => numbers.push(number),
                    _ if option == "-clamp" && word == "on" => wrap = Wrap::Clamp,
                    _ if matches!(word, "on" | "off") => {}
                    _ if matches!(option, "-imfchan" | "-type") && !word.starts_with('-') => {
                        rest = after;
                        break;
                    }
                    _ => break,
                }
                rest = after;
            }
            match option {
                "-s" => scale.as_mut().iter_mut().zip(numbers).for_each(|(to, from)| *to = from),
                "-o" => offset.as_mut().iter_mut().zip(numbers).for_each(|(to, from)| *to = from),
                _ => {}
            }
            arguments = rest;
        }
        // Maya puts this one option after the name.
        let name = arguments.split(" -bm ").next().unwrap_or_default().trim_matches('"');
        let beside_library = self.folder.join(name);
        let image = builder.image_file(&[&beside_library.to_string_lossy(), name])?;
        let image_from_uv = flip_v(Affine2::from_scale_angle_translation(scale, 0.0, offset));
        Ok(image.map(|image| Map { image_from_uv, wrap: [wrap; 2], ..Map::new(image) }))
    }
}

/// Splits off the first word. `None` if `text` has only one word.
fn split_word(text: &str) -> Option<(&str, &str)> {
    text.split_once([' ', '\t']).map(|(word, rest)| (word, rest.trim_ascii_start()))
}
