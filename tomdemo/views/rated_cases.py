"""The part of a run that a comparison with ratings stores."""

import math

from tomdemo.records.ratings import RatedCase
from tomdemo.records.run import Run
from tomdemo.records.video import VideoAnswer
from tomdemo.views.formatting import format_model_name, get_option_texts
from tomdemo.views.grid_formatting import summarise_path
from tomdemo.views.plan_formatting import describe_method
from tomdemo.views.video_formatting import describe_video_method


def build_rated_case(run: Run) -> RatedCase:
    """Return the posteriors that ratings of `run` are compared with. The run's own policy is first."""
    result = run.result
    options = get_option_texts(run)
    condition = run.case.task if run.case else None
    if isinstance(result, VideoAnswer):
        answers = {"visiontom": run.probabilities, "unsteered": result.unsteered}
        if result.steered is None:
            del answers["visiontom"]
        methods = {
            "visiontom": describe_video_method(result),
            "unsteered": f"{format_model_name(result.model)}, unsteered",
        }
        posteriors = {name: [list(probabilities.values())] for name, probabilities in answers.items()}
        return RatedCase(
            run=run.id,
            options=options,
            posteriors=posteriors,
            methods=methods,
            models=(result.model,),
            condition=condition,
        )
    plan = run.plan
    grid = plan.scenario.grid
    # A tracked answer is the same under every policy, so it is compared under the one that was requested.
    inferences = {plan.settings.policy: plan.inference} | {
        method: inference for method, inference in plan.inferences.items() if method != "tracking"
    }
    return RatedCase(
        run=run.id,
        options=options,
        posteriors={
            policy: [list(map(math.exp, row)) for row in inference.log_posterior]
            for policy, inference in inferences.items()
        },
        methods={policy: describe_method(plan, policy) for policy in inferences},
        models=tuple(plan.scoring_models),
        condition=condition or (summarise_path(grid, counts_steps=False).rstrip(".") if grid else None),
        grid=grid,
        grid_means=plan.grid.means if plan.grid else {},
    )
