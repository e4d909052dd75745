//! A benchmark row: an operation, its attributes and its operands.

use burn_flex::FlexTensor;
use serde::Deserialize;

use crate::call::{Result, lacks};
use crate::storage::Input;

/// The attributes of all operations. Each reads those that it has.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Attrs {
    pub activation: Option<String>,
    pub align_corners: bool,
    pub alpha: Option<f64>,
    pub antialias: bool,
    pub approximate: Option<String>,
    pub axes: Option<usize>,
    pub beta: Option<f64>,
    pub blank: usize,
    pub causal: Option<String>,
    pub ceil_mode: bool,
    pub correction: Option<f64>,
    pub count_include_pad: Option<bool>,
    pub descending: bool,
    pub dilation: Vec<usize>,
    pub dim: Option<isize>,
    pub dims: Vec<isize>,
    pub dtype: String,
    pub eps: Option<f64>,
    pub groups: Option<usize>,
    pub k: usize,
    pub keepdim: bool,
    pub kernel_size: Vec<usize>,
    pub largest: Option<bool>,
    pub mode: Option<String>,
    pub n: Option<usize>,
    pub negative_slope: Option<f64>,
    pub output_padding: Vec<usize>,
    pub output_size: Vec<usize>,
    pub padding: Vec<usize>,
    pub padding_end: Vec<usize>,
    pub padding_mode: Option<String>,
    pub pads: Vec<(usize, usize)>,
    pub reduce: Option<String>,
    pub return_indices: bool,
    pub scale: Option<f64>,
    pub size: Vec<usize>,
    pub softcap: Option<f64>,
    pub stride: Vec<usize>,
    pub value: f32,
}

pub struct Row {
    pub op: String,
    pub attrs: Attrs,
    /// The first operand, which every operation has.
    pub x: FlexTensor,
    pub inputs: Vec<Option<FlexTensor>>,
    constant: Vec<bool>,
}

impl Row {
    pub fn new(op: String, attrs: Attrs, described: &[Option<Input>]) -> Result<Self> {
        let inputs = described
            .iter()
            .map(|input| input.as_ref().map(Input::read).transpose())
            .collect::<Result<Vec<_>>>()?;
        let constant = described
            .iter()
            .map(|input| input.as_ref().is_some_and(|input| input.constant))
            .collect();
        let x = inputs
            .first()
            .cloned()
            .flatten()
            .ok_or("input 0 is missing")?;
        if inputs.iter().flatten().all(|input| shape(input).is_empty()) {
            return lacks("no tensors of rank 0");
        }
        Ok(Self {
            op,
            attrs,
            x,
            inputs,
            constant,
        })
    }

    pub fn optional(&self, i: usize) -> Option<FlexTensor> {
        self.inputs.get(i).cloned().flatten()
    }

    pub fn input(&self, i: usize) -> Result<FlexTensor> {
        Ok(self.optional(i).ok_or(format!("input {i} is missing"))?)
    }

    pub fn is_constant(&self, i: usize) -> bool {
        self.constant.get(i) == Some(&true)
    }

    /// Input `i` at the highest rank among the inputs: Burn broadcasts between equal ranks only.
    pub fn aligned(&self, i: usize) -> Result<FlexTensor> {
        let rank = self
            .inputs
            .iter()
            .flatten()
            .map(|input| shape(input).len())
            .max();
        Ok(with_rank(&self.input(i)?, rank.unwrap_or(0)))
    }

    /// Input `i`, which Burn needs to be of the first operand's dtype.
    pub fn alike(&self, i: usize) -> Result<Option<FlexTensor>> {
        match self.optional(i) {
            Some(input) if input.dtype() != self.x.dtype() => lacks("no mixed dtypes"),
            input => Ok(input),
        }
    }

    /// Resolves an axis of the first operand; a negative one counts from the end.
    pub fn axis(&self, dim: isize) -> Result<usize> {
        let rank = shape(&self.x).len();
        let axis = if dim < 0 {
            rank.checked_add_signed(dim)
        } else {
            Some(dim.unsigned_abs())
        };
        Ok(axis
            .filter(|&axis| axis < rank)
            .ok_or(format!("dim {dim} is outside rank {rank}"))?)
    }

    pub fn dim_or(&self, default: isize) -> Result<usize> {
        self.axis(self.attrs.dim.unwrap_or(default))
    }
}

pub fn shape(tensor: &FlexTensor) -> &[usize] {
    tensor.layout().shape().as_slice()
}

/// Adds leading axes of length one, up to `rank`.
pub fn with_rank(tensor: &FlexTensor, rank: usize) -> FlexTensor {
    let mut sizes = vec![1; rank.saturating_sub(shape(tensor).len())];
    if sizes.is_empty() {
        return tensor.clone();
    }
    sizes.extend(shape(tensor));
    tensor.reshape(sizes.into())
}
