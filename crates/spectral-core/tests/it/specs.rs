use proptest::prelude::*;
use spectral_core::{Spec, Spectrum};

use crate::literal::config;

/// Text that is nearly a spec, which reaches further into the parser than random bytes do.
const NEARLY: &str = "(ols|ridge|pcr|gd|flow|schedule|momentum|nesterov|nu|iterated-ridge|ridge-power|\
    soft-cutoff|pls|auto|\\PC{0,4})[: ]?((lambda|k|cutoff|eta|steps|time|shape|mu|nu|order|knee|\\PC?)=?\
    (-?[0-9]{0,3}\\.?[0-9]?(e-?[0-9]{1,3})?|nan|inf|linear|\\PC{0,2}),?){0,3}";

proptest! {
    #![proptest_config(config(ProptestConfig::default().cases * 8))]

    #[test]
    fn any_text_is_refused_or_round_trips_to_finite_gains(text in NEARLY) {
        let Ok(spec) = text.parse::<Spec>() else { return Ok(()) };
        prop_assert_eq!(spec.to_string().parse::<Spec>()?.strength(), spec.strength());
        let spectrum = Spectrum::new(vec![1.0, 0.3, 1e-9])?;
        if let Ok(filter) = spec.filter() && filter.check(1.0).is_ok() {
            prop_assert!(spectrum.gains(&filter).is_ok(), "{spec}");
        }
    }
}

#[test]
fn specs_are_written_one_way() {
    let spec: Spec = " Schedule: steps=1e2 , eta=0.0000001,shape=linear".parse().unwrap();
    assert_eq!(
        serde_json::to_string(&spec).unwrap(),
        "\"schedule:shape=linear,eta=1e-7,steps=100\""
    );
}

#[test]
fn the_order_of_settings_does_not_decide_what_is_valid() {
    // At the default order, this knee would need an infinite penalty.
    let spec: Spec = "iterated-ridge:knee=1e308,order=1".parse().unwrap();
    assert_eq!(spec, "iterated-ridge:order=1,knee=1e308".parse().unwrap());
}

#[test]
fn mistakes_are_explained() {
    let specs = [
        "rigde",
        "lasso",
        "ridge:lamda=1",
        "ridge:1",
        "ridge:lambda=-1",
        "ridge:lambda=much",
        "ridge:lambda=1,lambda=2",
        "pcr:k=2.5",
        "pcr:k=2,cutoff=1",
        "momentum:mu=1",
        "schedule:shape=cosin",
        "schedule:steps=1e9",
        "ols:k=1",
        "gd",
        "pls:k=2",
        "flow:time=-1e300",
        "soft-cutoff:knee=-1",
        "iterated-ridge:knee=1,order=1e-4",
        "ridge-power:knee=1,order=1e-4",
    ];
    let refusal = |text: &str| text.parse::<Spec>().and_then(|spec| spec.filter()).err().unwrap();
    insta::assert_snapshot!(specs.map(|text| format!("{text}\n    {}", refusal(text))).join("\n"));
}
