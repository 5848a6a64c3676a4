"""The requests that the support desk of an invented online shop sends, by callsite."""

import itertools
import random
from collections.abc import Iterator
from dataclasses import dataclass, field

ITEMS = (
    "kettle", "backpack", "lamp", "blender", "umbrella", "toaster", "jacket", "keyboard",
    "tent", "mirror", "blanket", "helmet", "printer", "suitcase", "teapot", "camera",
)  # fmt: skip


@dataclass(frozen=True)
class Callsite:
    """One place in the shop's code that calls a model.

    Texts are templates over `{item}`, `{order}` and `{days}`.
    """

    name: str
    calls: int
    system: str
    texts: tuple[str, ...]
    max_tokens: int
    examples: tuple[tuple[str, str], ...] = ()
    options: dict[str, object] = field(default_factory=dict)
    anchor: bool = False

    def requests(self) -> Iterator[dict[str, object]]:
        """Distinct request bodies, less the model, taking the texts in turn."""
        rng = random.Random(self.name)
        items = {text: rng.sample(ITEMS, len(ITEMS)) for text in self.texts}
        for text in itertools.islice(itertools.cycle(self.texts), self.calls):
            filled = text.format(
                item=items[text].pop(), order=rng.randint(3000, 9999), days=rng.randint(3, 12)
            )
            yield {
                "messages": self.messages(filled),
                "temperature": 0,
                "max_tokens": self.max_tokens,
                **self.options,
            }

    def messages(self, text: str) -> list[dict[str, str]]:
        turns = [("system", self.system)]
        for example, answer in self.examples:
            turns += [("user", example), ("assistant", answer)]
        turns.append(("user", text))
        return [{"role": role, "content": content} for role, content in turns]


ORDER_SCHEMA = {
    "type": "object",
    "properties": {"order": {"type": "integer"}},
    "required": ["order"],
}

EXTRACT = Callsite(
    name="order.extract",
    calls=110,
    system="Extract the order number as JSON.",
    texts=(
        "Where is order {order}? I still have no {item}.",
        "The {item} from order {order} arrived broken.",
        "Please cancel order {order}, I found the {item} cheaper.",
        "Can I get an invoice for the {item}? It was order {order}.",
        "I have waited {days} days for my {item}, order {order}.",
        "Order {order} came today, but the {item} is missing.",
        "I want to return the {item} in order {order}.",
        "You charged me twice for order {order} (one {item}).",
        "My order number is {order}. Has the {item} shipped?",
        "Could you gift wrap the {item} on order {order}?",
        "wrong {item} in the box, order {order}, pls help",
        "Is the {item} from order #{order} under warranty?",
        "About order {order}: can the {item} come in {days} days?",
        "I sent the {item} back. Any news on order {order}?",
    ),
    max_tokens=24,
    options={
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "order", "schema": ORDER_SCHEMA},
        }
    },
)

SENTIMENT = Callsite(
    name="review.sentiment",
    calls=110,
    system="Classify each review as positive or negative.",
    examples=(("Nice mug, I like it.", "positive"), ("Poor mug, it leaks.", "negative")),
    texts=(
        "I love this {item}, it is excellent.",
        "Terrible {item}, it broke after {days} days.",
        "Great {item} and fast delivery. Very happy!",
        "The worst {item} I have ever bought.",
        "A wonderful {item}, I highly recommend it.",
        "Awful quality. I regret buying this {item}.",
        "The {item} is perfect, thank you so much.",
        "Very disappointed, the {item} is useless.",
        "Best {item} I have owned. Five stars.",
        "I hate this {item}. A waste of money.",
        "Beautiful {item}, and good value too.",
        "Bad {item}, cheap and flimsy. Avoid it.",
        "After {days} days I am delighted with the {item}.",
        "The {item} came damaged and smells horrible.",
    ),
    max_tokens=8,
)

TICKETS = (
    "The delivery of my {item} is {days} days late.",
    "I want a refund for the {item}.",
    "My card payment for the {item} was declined.",
    "When will the courier deliver my {item}?",
    "The {item} is broken, please refund me.",
    "Which payment methods can I use for the {item}?",
    "Can I change the delivery date of my {item}?",
    "I returned the {item} {days} days ago. Where is my refund?",
    "I tried to pay for the {item} and got an error.",
    "My {item} was delivered to the wrong house.",
    "I do not like the {item} and want my money back.",
    "Can I pay for the {item} in instalments?",
)

TOPIC = Callsite(
    name="ticket.topic",
    calls=56,
    system="Classify each ticket as delivery, refund or payment.",
    examples=(
        ("Please refund my mug.", "refund"),
        ("Can I pay by card?", "payment"),
        ("My parcel is late.", "delivery"),
    ),
    texts=TICKETS,
    max_tokens=8,
)

REPLY = Callsite(
    name="ticket.reply",
    calls=30,
    system="Acknowledge the ticket in one sentence.",
    examples=(("My mug leaks.", "Sorry about your mug, we will look into the leak."),),
    texts=TICKETS,
    max_tokens=60,
)

QA = Callsite(
    name="qa.score",
    calls=20,
    system="Score the support chat as good or bad from the customer's last words.",
    examples=(("Thanks, that solved it.", "good"), ("That did not help at all.", "bad")),
    texts=(
        "Thank you, the new {item} works.",
        "Nobody has helped me with my {item}.",
        "Great service, the {item} is sorted.",
        "{days} days and still no {item}. Useless.",
        "That was quick, thanks for finding my {item}.",
        "I give up, keep your {item}.",
    ),
    max_tokens=8,
    anchor=True,
)

CALLSITES = (EXTRACT, SENTIMENT, TOPIC, REPLY, QA)
