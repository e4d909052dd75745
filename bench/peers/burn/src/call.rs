//! A prepared call, and the reasons for not making one.

use burn_flex::FlexTensor;

/// Why a request gets no result.
pub enum Refusal {
    Lacks(String),
    Error(String),
}

impl<E: std::fmt::Display> From<E> for Refusal {
    fn from(error: E) -> Self {
        Self::Error(error.to_string())
    }
}

pub type Result<T> = std::result::Result<T, Refusal>;

pub fn lacks<T>(why: impl Into<String>) -> Result<T> {
    Err(Refusal::Lacks(why.into()))
}

/// An array rather than a vector, so that the peer adds no allocation to a timed call.
pub type Results = [Option<FlexTensor>; 5];

/// An operation bound to its operands.
///
/// Burn takes operands by value and overwrites one that nothing else holds. Each run is given
/// clones, which share the storage and so keep the inputs unchanged.
pub struct Call {
    run: Box<dyn Fn() -> Results>,
    shape: Option<Vec<usize>>,
}

impl Call {
    pub fn many<A: Clone + 'static, const N: usize>(
        operands: A,
        op: impl Fn(A) -> [Option<FlexTensor>; N] + 'static,
    ) -> Self {
        Self {
            run: Box::new(move || {
                let mut results = op(operands.clone()).into_iter();
                std::array::from_fn(|_| results.next().flatten())
            }),
            shape: None,
        }
    }

    pub fn one<A: Clone + 'static>(operands: A, op: impl Fn(A) -> FlexTensor + 'static) -> Self {
        Self::many(operands, move |operands| [Some(op(operands))])
    }

    pub fn two<A: Clone + 'static>(
        operands: A,
        op: impl Fn(A) -> (FlexTensor, FlexTensor) + 'static,
    ) -> Self {
        Self::many(operands, move |operands| {
            let (first, second) = op(operands);
            [Some(first), Some(second)]
        })
    }

    /// Sets the shape to report, for results in which Burn keeps axes of length one.
    pub fn with_shape(self, shape: Vec<usize>) -> Self {
        Self {
            shape: Some(shape),
            ..self
        }
    }

    pub fn shape(&self) -> Option<&[usize]> {
        self.shape.as_deref()
    }

    pub fn run(&self) -> Results {
        (self.run)()
    }
}
