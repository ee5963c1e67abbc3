//! Which outputs depend directly on an input, according to the `ModelStructure` of `modelDescription.xml`.

use std::collections::HashSet;

use roxmltree::Node;

use super::xml::find_child;

/// Whether a variable changes as soon as an input does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Feedthrough {
    /// Its dependencies include no input.
    Absent,
    /// Its dependencies include an input.
    Declared,
    /// It lists no dependencies, so the standard lets it depend on any input.
    Possible,
}

impl Feedthrough {
    /// `dependencies` is the attribute of that name, and `input_keys` has the numbers that stand for inputs in it.
    pub(super) fn from_dependencies(dependencies: Option<&str>, input_keys: &HashSet<u32>) -> Self {
        let Some(dependencies) = dependencies else { return Self::Possible };
        let mut keys = dependencies.split_whitespace().filter_map(|key| key.parse().ok());
        if keys.any(|key| input_keys.contains(&key)) { Self::Declared } else { Self::Absent }
    }
}

/// The key and the `dependencies` attribute of each output that has one. A key is a variable's index from 1 in
/// FMI 2, and its value reference in FMI 3.
pub(super) fn iter_output_dependencies<'a>(root: Node<'a, '_>) -> impl Iterator<Item = (u32, &'a str)> {
    let elements = find_child(root, "ModelStructure").into_iter().flat_map(|node| node.descendants());
    elements.filter_map(|node| {
        let key = match node.parent()?.has_tag_name("Outputs") {
            true => node.attribute("index"),
            false => node.attribute("valueReference").filter(|_| node.has_tag_name("Output")),
        };
        Some((key?.trim().parse().ok()?, node.attribute("dependencies")?))
    })
}
