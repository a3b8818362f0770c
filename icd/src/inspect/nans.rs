//! Follows NaNs through one run of a graph. Only those that reach an output matter: a masked softmax makes NaNs on
//! purpose, and then replaces them.

use hashbrown::HashMap;
use softtensor_graph::{OperatorInfo, Origin, PortInfo};
use softtensor_tensor::TensorRef;

use super::values::first_nan;

#[derive(Default)]
pub struct NanTrails {
    /// For each input and each operator that holds a NaN, where that began.
    beginnings: HashMap<Origin, String>,
    has_reported: bool,
}

impl NanTrails {
    pub fn see_input(&mut self, index: usize, info: &PortInfo, tensor: &TensorRef) {
        if let Some(position) = first_nan(tensor) {
            self.beginnings
                .insert(Origin::Port(index), format!("the input at {}, at {position:?}", info.port));
        }
    }

    /// Returns the text of a finding, for the first output that holds a NaN.
    pub fn see_result(&mut self, info: &OperatorInfo, tensor: &TensorRef) -> Option<String> {
        if self.has_reported {
            return None;
        }
        let position = first_nan(tensor)?;
        let inherited = info.inputs.iter().find_map(|input| self.beginnings.get(input)).cloned();
        let beginning = inherited.unwrap_or_else(|| format!("{}, at {position:?}", info.place()));
        self.has_reported = info.is_output;
        let finding = info
            .is_output
            .then(|| format!("outputs a NaN at {position:?} from {}; it began in {beginning}", info.place()));
        self.beginnings.insert(Origin::Operator(info.operator.index), beginning);
        finding
    }
}
