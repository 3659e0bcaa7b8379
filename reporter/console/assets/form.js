function numberField(name, label, value, { min = 0, step = 'any', hint } = {}) {
  return value != null && h('label', { class: 'field' },
    h('span', {}, label), h('input', { type: 'number', name, value, min, step, required: true }), hint && h('small', {}, hint));
}

function tickBox(name, value, label, checked, hint) {
  return h('label', { class: 'tick' },
    h('input', { type: 'checkbox', name, value, checked }), h('span', {}, h('bdi', {}, label), hint && h('small', {}, hint)));
}

// numbersIn gives a form's number fields by name.
function numbersIn(form) {
  return Object.fromEntries([...form.querySelectorAll('[type=number]')].map((input) => [input.name, input.valueAsNumber]));
}

// working runs a button's action once at a time, and puts its failure in an element.
// The button is never disabled, as that would take the focus from it.
async function working(button, text, failure, action) {
  if (button.ariaDisabled) return;
  const label = button.textContent;
  [button.ariaDisabled, button.textContent] = ['true', text];
  failure.replaceChildren();
  try {
    await action();
  } catch (error) {
    failure.replaceChildren(problem(error.message));
  } finally {
    [button.ariaDisabled, button.textContent] = [null, label];
  }
}

function onSubmit(action) {
  return (event) => {
    event.preventDefault();
    action(event.target);
  };
}
