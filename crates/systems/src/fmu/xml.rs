//! Accessors for the elements of `modelDescription.xml`.

use roxmltree::Node;

use super::error::DescriptionError;

pub(super) fn find_child<'a, 'input>(node: Node<'a, 'input>, tag: &str) -> Option<Node<'a, 'input>> {
    node.children().find(|child| child.has_tag_name(tag))
}

pub(super) fn parse_number_attribute(node: Node, attribute: &str) -> Option<f64> {
    node.attribute(attribute)?.trim().parse().ok()
}

pub(super) fn require_attribute<'a>(
    node: Node<'a, '_>,
    attribute: &'static str,
) -> Result<&'a str, DescriptionError> {
    node.attribute(attribute).ok_or_else(|| DescriptionError::MissingAttribute {
        element: node.tag_name().name().into(),
        line_number: node.document().text_pos_at(node.range().start).row,
        attribute,
    })
}
