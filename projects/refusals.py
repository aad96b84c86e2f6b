"""How an action says no. Pages, REST and the terminal each show a refusal in their own way."""


class Refusal(Exception):
    """A request that cannot be carried out, with a stable code and a sentence for a person."""

    status = 400

    def __init__(self, code: str, message: str, **details: object) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.details = details


class Conflict(Refusal):
    """The request was sound, but things have moved on."""

    status = 409


class Unprocessable(Refusal):
    """The request is well formed, but names something that cannot run."""

    status = 422
