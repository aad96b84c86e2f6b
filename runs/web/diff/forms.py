from django import forms

from runs.web.diff.folding import Window


def _position() -> forms.IntegerField:
    return forms.IntegerField(required=False, min_value=0, max_value=2**31)


class FileForm(forms.Form):
    path = forms.CharField(strip=False, max_length=4096)
    old_path = forms.CharField(strip=False, max_length=4096, required=False)


class LinesForm(FileForm):
    start, stop, unfold_start, unfold_stop = _position(), _position(), _position(), _position()

    def window(self) -> Window:
        given = self.cleaned_data
        unfolded = range(given["unfold_start"] or 0, given["unfold_stop"] or 0)
        return Window(given["start"] or 0, given["stop"], unfolded)


class ViewedForm(FileForm):
    viewed = forms.BooleanField(required=False)


class ImageForm(forms.Form):
    path = forms.CharField(strip=False, max_length=4096)
    side = forms.ChoiceField(choices=[(each, each) for each in ("old", "new")])
