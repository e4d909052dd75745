//! Moves tensors to and from the harness's raw files.

use std::fs;

use burn_backend::{BoolStore, DType, TensorData};
use burn_flex::{FlexTensor, Layout};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::call::{Result, lacks};

pub const BOOL: BoolStore = BoolStore::Native;

const DTYPES: [(&str, DType); 13] = [
    ("f64", DType::F64),
    ("f32", DType::F32),
    ("f16", DType::F16),
    ("bf16", DType::BF16),
    ("i64", DType::I64),
    ("i32", DType::I32),
    ("i16", DType::I16),
    ("i8", DType::I8),
    ("u64", DType::U64),
    ("u32", DType::U32),
    ("u16", DType::U16),
    ("u8", DType::U8),
    ("bool", DType::Bool(BOOL)),
];

pub fn dtype_named(name: &str) -> Result<DType> {
    match DTYPES.iter().find(|entry| entry.0 == name) {
        Some(entry) => Ok(entry.1),
        None => lacks(format!("no dtype {name:?}")),
    }
}

pub fn dtype_name(dtype: DType) -> &'static str {
    DTYPES
        .iter()
        .find(|entry| entry.1 == dtype)
        .map_or("unknown", |entry| entry.0)
}

/// An operand as a load request describes it.
#[derive(Deserialize)]
pub struct Input {
    dtype: String,
    shape: Vec<usize>,
    strides: Vec<isize>,
    #[serde(default)]
    offset: usize,
    #[serde(default)]
    pub constant: bool,
    file: String,
}

impl Input {
    /// Reads the storage and returns the requested view of it.
    pub fn read(&self) -> Result<FlexTensor> {
        let dtype = dtype_named(&self.dtype)?;
        let bytes = fs::read(&self.file).map_err(|error| format!("{}: {error}", self.file))?;
        let len = bytes.len() / dtype.size();
        // Burn's kernels trust a layout.
        if !self.fits(len) {
            return Err(
                format!("{}: the layout does not fit its {len} elements", self.file).into(),
            );
        }
        let layout = Layout::new(self.shape.clone().into(), self.strides.clone(), self.offset);
        Ok(
            FlexTensor::from_data(TensorData::from_bytes_vec(bytes, [len], dtype))
                .with_layout(layout),
        )
    }

    fn fits(&self, len: usize) -> bool {
        let (mut first, mut last) = (self.offset as i128, self.offset as i128);
        for (&size, &stride) in self.shape.iter().zip(&self.strides) {
            let reach = (size as i128 - 1) * stride as i128;
            first = first.saturating_add(reach.min(0));
            last = last.saturating_add(reach.max(0));
        }
        self.shape.len() == self.strides.len()
            && (self.shape.contains(&0) || first >= 0 && last < len as i128)
    }
}

/// Writes a result row-major and describes it, under `shape` if there is one.
pub fn write(result: FlexTensor, shape: Option<&[usize]>, path: &str) -> Result<Value> {
    let description = json!({
        "dtype": dtype_name(result.dtype()),
        "shape": shape.unwrap_or(result.layout().shape().as_slice()),
    });
    fs::write(path, result.into_data().as_bytes()).map_err(|error| format!("{path}: {error}"))?;
    Ok(description)
}
