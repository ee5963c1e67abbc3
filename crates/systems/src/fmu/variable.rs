//! The variables that an FMU declares.

use roxmltree::Node;

use super::error::DescriptionError;
use super::feedthrough::Feedthrough;
use super::xml::{find_child, parse_number_attribute, require_attribute};

/// A variable of an FMU.
#[derive(Clone, Debug)]
pub struct FmuVariable {
    /// The number that identifies it, among the variables of its type, in calls to the FMU.
    pub value_reference: u32,
    /// `None` for a string, a clock, binary data or an array.
    pub scalar_type: Option<ScalarType>,
    /// Whether its causality is `output`.
    pub is_output: bool,
    /// Whether it may be set between steps.
    pub is_input: bool,
    /// Whether it may be set before initialisation.
    pub has_settable_start: bool,
    /// Whether its causality is `parameter`.
    pub is_parameter: bool,
    /// The declared lower bound.
    pub min: Option<f64>,
    /// The declared start value, if it is a number.
    pub start: Option<f64>,
    /// The declared upper bound.
    pub max: Option<f64>,
    pub(super) feedthrough: Feedthrough,
}

/// The numeric types of FMI 3. FMI 2's `Real` is `Float64`, and its `Integer` is `Int32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScalarType {
    /// A C `float`.
    Float32,
    /// A C `double`.
    Float64,
    /// An `int8_t`.
    Int8,
    /// A `uint8_t`.
    UInt8,
    /// An `int16_t`.
    Int16,
    /// A `uint16_t`.
    UInt16,
    /// An `int32_t`, or an enumeration of FMI 2.
    Int32,
    /// A `uint32_t`.
    UInt32,
    /// An `int64_t`, or an enumeration of FMI 3.
    Int64,
    /// A `uint64_t`.
    UInt64,
    /// 0 or 1.
    Boolean,
}

impl ScalarType {
    /// The minimum and maximum of an integer or Boolean type.
    pub fn get_integer_range(self) -> Option<(f64, f64)> {
        Some(match self {
            Self::Float32 | Self::Float64 => return None,
            Self::Boolean => (0.0, 1.0),
            Self::Int8 => (i8::MIN.into(), i8::MAX.into()),
            Self::UInt8 => (0.0, u8::MAX.into()),
            Self::Int16 => (i16::MIN.into(), i16::MAX.into()),
            Self::UInt16 => (0.0, u16::MAX.into()),
            Self::Int32 => (i32::MIN.into(), i32::MAX.into()),
            Self::UInt32 => (0.0, u32::MAX.into()),
            Self::Int64 => (i64::MIN as f64, i64::MAX as f64),
            Self::UInt64 => (0.0, u64::MAX as f64),
        })
    }

    fn from_tag(tag: &str, is_fmi2: bool) -> Option<Self> {
        Some(match tag {
            "Float32" => Self::Float32,
            "Float64" | "Real" => Self::Float64,
            "Int8" => Self::Int8,
            "UInt8" => Self::UInt8,
            "Int16" => Self::Int16,
            "UInt16" => Self::UInt16,
            "Int32" | "Integer" => Self::Int32,
            "Enumeration" if is_fmi2 => Self::Int32,
            "UInt32" => Self::UInt32,
            "Int64" | "Enumeration" => Self::Int64,
            "UInt64" => Self::UInt64,
            "Boolean" => Self::Boolean,
            _ => return None,
        })
    }
}

/// What a problem uses a variable for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum VariableRole {
    /// It is set before each step.
    Input,
    /// It is set before initialisation.
    Parameter,
    /// It is read after each step.
    Output,
}

impl FmuVariable {
    pub(super) fn parse(node: Node, is_fmi2: bool) -> Result<Self, DescriptionError> {
        // FMI 2 gives the type in a child element, FMI 3 in the element itself.
        let type_node = node.first_element_child().filter(|_| is_fmi2).unwrap_or(node);
        let is_array = find_child(node, "Dimension").is_some();
        let reference = require_attribute(node, "valueReference")?;
        let causality = node.attribute("causality");
        let variability = node.attribute("variability");
        let is_parameter = causality == Some("parameter");
        Ok(Self {
            feedthrough: Feedthrough::Possible,
            value_reference: reference
                .trim()
                .parse()
                .map_err(|_| DescriptionError::InvalidReference { text: reference.into() })?,
            scalar_type: ScalarType::from_tag(type_node.tag_name().name(), is_fmi2).filter(|_| !is_array),
            is_output: causality == Some("output"),
            is_input: causality == Some("input") || is_parameter && variability == Some("tunable"),
            has_settable_start: type_node.has_attribute("start")
                && variability != Some("constant")
                && causality != Some("structuralParameter"),
            is_parameter,
            min: parse_number_attribute(type_node, "min"),
            start: parse_number_attribute(type_node, "start"),
            max: parse_number_attribute(type_node, "max"),
        })
    }

    pub(super) fn allows_role(&self, role: VariableRole) -> bool {
        match role {
            VariableRole::Input => self.is_input,
            VariableRole::Parameter => self.is_input || self.has_settable_start,
            VariableRole::Output => true,
        }
    }
}
