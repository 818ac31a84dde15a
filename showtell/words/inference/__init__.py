"""The one path from a photo to its answer, and the verbs that read answers.

    photo -> percept -> Predictor -> guesses -> the user's labels laid over -> answer

`snapshot` and `exported` are the two Predictors. Both give `predictions`, which are arrays for a
batch of photos, and those give each photo's Answer.
"""
