//! Where in the source model an operator comes from.

use std::fmt;

use serde_json::Value;

/// Names are cut to this many characters, as each operator repeats its own in messages, dumps and traces.
const LONGEST_NAME: usize = 300;

/// A layer of the model that a graph was made from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layer {
    /// A module's path, such as `encoder.layer.0.attention`, or else the name that the graph gives.
    pub name: String,
    /// Such as `model.py:12`.
    pub source: Option<String>,
}

impl Layer {
    /// Understands ExecuTorch's locations, which are JSON. Any other text is a name as it stands.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let json = text.find('{').and_then(|start| {
            serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>().next()?.ok()
        });
        match json {
            Some(location) if location.get("torch_info").is_some() => Self::from_executorch(&location),
            _ if ["", "unknown", "loc(unknown)"].contains(&text) => None,
            _ => Some(Self { name: shortened(text), source: None }),
        }
    }

    /// Operators that a compiler pass has added belong to no layer.
    fn from_executorch(location: &Value) -> Option<Self> {
        let torch = &location["torch_info"];
        // Each module of the stack is a path and a class. The innermost has the longest path.
        let modules = torch["nn_module_stack"].as_object()?.values();
        let path = modules.filter_map(|module| module[0].as_str()).max_by_key(|path| path.len())?;
        let frames = torch["stack_trace"].as_array().into_iter().flatten();
        let frames = frames.filter_map(|line| parse_frame(line.as_str()?));
        // The compiler's passes append frames of their own.
        let frames: Vec<_> = frames.take_while(|(file, _)| !file.contains("_passes")).collect();
        // The line that calls a Linear says more than the line inside it.
        let is_own = |(file, _): &&(&str, &str)| !file.replace('\\', "/").contains("/torch/");
        let frame = frames.iter().rfind(is_own).or(frames.last());
        Some(Self {
            name: shortened(if path.is_empty() { "forward" } else { path }),
            source: frame.map(|(file, line)| shortened(&format!("{}:{line}", file_name(file)))),
        })
    }
}

/// The file and the line of `File "model.py", line 12, in forward`.
fn parse_frame(frame: &str) -> Option<(&str, &str)> {
    let (file, rest) = frame.trim_start().strip_prefix("File \"")?.split_once("\", line ")?;
    Some((file, rest.split(',').next()?))
}

fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

fn shortened(text: &str) -> String {
    text.chars().take(LONGEST_NAME).collect()
}

impl fmt::Display for Layer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "layer {:?}", self.name)?;
        self.source.iter().try_for_each(|source| write!(f, " ({})", source.escape_debug()))
    }
}
