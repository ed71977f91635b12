"""Which of a review's ratings is read, and on what scale."""


def rated(night, publish, cases):
    """The crawl's cells beside the expected ones."""
    publish(
        "/a", [{"reviewBody": f"Stay {n}.", "reviewRating": rating} for n, (rating, _) in enumerate(cases)]
    )
    return night(path="/a").frame["rating"].fillna("").tolist(), [cell for _, cell in cases]


def stars(value, **more):
    return {"@type": "Rating", "ratingValue": value, **more}


def test_a_rating_states_both_ends_where_the_lowest_is_not_one(night, publish):
    found, expected = rated(
        night,
        publish,
        [
            (stars(4, worstRating=0, bestRating=5), "4 (0 to 5)"),
            (stars(0, worstRating="0", bestRating="10.0"), "0 (0 to 10)"),
            (stars("4,5", worstRating="0,5"), "4.5 (0.5 to 5)"),
            (stars("7/10", worstRating=0), "7 (0 to 10)"),
            (stars("7 out of 10", worstRating=0, bestRating=10), "7 (0 to 10)"),
            (stars("7 out of 10", bestRating=10), "7 out of 10"),
            (stars("80%", worstRating=0), "80 (0 to 100)"),
            (stars(-1, worstRating=-2, bestRating=2), "-1 (-2 to 2)"),
            (stars(2, worstRating=6, bestRating=1), "5/6"),
            (stars(4, worstRating="1.0", bestRating=5), "4/5"),
            (stars(4, worstRating="poor", bestRating=5), "4/5"),
        ],
    )
    assert found == expected


def test_the_overall_rating_is_taken_and_never_an_aspects(night, publish):
    food, room = stars(1, reviewAspect="Food"), stars(2, name="Room")
    found, expected = rated(
        night,
        publish,
        [
            ([food, room, stars(5)], "5"),
            ([stars(5), food], "5"),
            ([food, stars(3), stars(5, reviewAspect="Overall")], "5"),
            ([stars(3, name="Overall cleanliness"), stars(5, name="Overall rating:")], "5"),
            ([stars(1, reviewAspect={"name": "Food"}), stars(5, name="Excellent")], "5"),
            ([stars(1, name="Food", bestRating=3), stars(9, bestRating=10, worstRating=0)], "9 (0 to 10)"),
            ([{"@type": "Rating"}, room, "5"], "5"),
            (stars(5, name="Excellent"), "5"),
            ([room, stars(3, name="Service")], ""),
            (food, ""),
            ([], ""),
        ],
    )
    assert found == expected
