use std::sync::LazyLock;

use proptest::prelude::*;
use serde_json::json;
use soundstage_rig::Client;

use crate::{project, rest};

static SHOP: LazyLock<Client> = LazyLock::new(|| project("ecommerce"));

const PIECES: &str = "id name tags categories orders * , , ( ) . : :: ! inner ... -> ->> \" \\ ' ; -- é 1 \
    text not. or and eq. in. is. null {a} desc (any)";

fn pieces() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(Vec::from_iter(PIECES.split(' '))), 0..7).prop_map(|all| all.concat())
}

proptest! {
    #![proptest_config(soundstage_rig::cases(1_500))]

    /// The rig fails on a panic. A syntax error would mean that text had got into the SQL.
    #[test]
    fn any_query_is_answered_or_refused(key in "select|order|or|name|limit", other in pieces(), value in pieces()) {
        let embedding = format!("select=*,categories(*)&{other}=eq.1");
        for query in [format!("{key}={value}"), embedding, format!("or=({other}.eq.{value})")] {
            let answer = SHOP.send(&format!("GET {}", rest(&format!("products?{query}"))), "");
            prop_assert!(answer.status != 500 && answer.body["code"] != "42601", "{query}: {answer:?}");
        }
    }

    #[test]
    fn any_text_is_stored_and_found_as_it_is(name in "[a'\"\\\\,(){};$é -]{0,12}") {
        let shop = SHOP.at(SHOP.instance.fork());
        shop.ok("POST /rest/v1/categories", json!({"name": name}));
        let quoted = json!(name).to_string();
        for filter in [format!("name=eq.{name}"), format!("name=in.({quoted})"), format!("or=(name.eq.{quoted})")] {
            prop_assert_eq!(shop.get(&rest(&format!("categories?select=name&{filter}"))), json!([{"name": name}]));
        }
    }
}

#[test]
fn a_query_may_not_nest_or_multiply_without_end() {
    let nested = |depth| format!("{}id{}", "categories!inner(products!inner(".repeat(depth), "))".repeat(depth));
    for query in [
        format!("select={}", nested(500)),
        format!("select={}", vec![nested(5); 9].join(",")),
        format!("or={}", "(or".repeat(5_000)),
    ] {
        SHOP.refused(501, &format!("GET {}", rest(&format!("products?{query}"))), "");
    }
}

#[test]
fn no_wrong_type_or_missing_field_crashes_an_operation() {
    // To delete a user who has orders is a 500 on Supabase too.
    let shop = project("ecommerce");
    crate::sql(&shop, "truncate orders cascade");
    [crate::owner(&shop), shop].iter().for_each(soundstage_rig::check_wrong_input);
}
