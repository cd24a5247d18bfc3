use jiff::Timestamp;

/// Where a clone gets the time. Nothing else in a clone reads the system's clock.
#[derive(Clone, Debug)]
pub struct Clock {
    fixed: Option<Timestamp>,
}

impl Clock {
    pub fn wall() -> Self {
        Self { fixed: None }
    }

    pub fn fixed(at: Timestamp) -> Self {
        Self { fixed: Some(at) }
    }

    /// The time in whole seconds, so that a date which a clone shows is exactly the date which it compares.
    pub fn now(&self) -> Timestamp {
        let now = self.fixed.unwrap_or_else(Timestamp::now);
        Timestamp::from_second(now.as_second()).unwrap_or(now)
    }
}
