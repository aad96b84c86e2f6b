id: content-authoring
name: Content Authoring
description: >-
  Researches, drafts and edits a piece of writing, has a person approve it, and readies it for
  publication. Use it for documentation, articles, READMEs and release notes.
version: "1.0"
start: research

nodes:
  - id: research
    type: prompt
    label: Research
    role: agent
    prompt: |
      Gather what the writer needs. Change no files.

      Work out who will read the piece, what they know already, and what they should be able to do
      afterwards. Then collect the facts from primary sources in the repository: code, data, history
      and existing documents. Try any command or example that the piece will rely on. Find the style
      guide, or two good pieces of the same kind, and any page that already covers the subject.
      Expect no network: a fact from memory is unverified, and a source that you did not open is not
      a source.

      Answer in your final message with a brief:

      - Reader and purpose, and the main point in one sentence.
      - Facts, each with the file or command that it comes from.
      - Gaps, and places where the sources disagree.
      - An outline, a length, and the file in which the piece belongs.
      - The house conventions for voice, terms and format.

  - id: draft
    type: prompt
    label: Draft
    role: agent
    prompt: |
      Write the piece, complete and in the file where it belongs. Revise an existing page rather
      than adding a rival to it.

      Open with what the reader most needs. Order the rest by their task, not by how you learned it.
      Use plain words, concrete examples, one term for each thing, and the repository's voice and
      format. Put prerequisites before steps, and say what the reader should see after each. Stop
      when the purpose is served.

      Every fact must come from the research or from a source that you opened. Invent no quotation,
      figure, link or feature; leave out what you cannot support, and report the gap. Run the
      examples where you can. If there is feedback from a review, deal with every point and leave
      the rest of the text alone.

      In your final message name the files, the reader you wrote for, and each claim or gap that
      needs a person's confirmation.

  - id: edit
    type: prompt
    label: Edit
    role: review
    prompt: |
      Edit the draft in place, as the reader's advocate. Keep the author's meaning and voice, and
      any wording that a reviewer asked for.

      Go from large to small. First structure: does it do what the task asked, with the main point
      first and no step missing? Then accuracy: check names, figures, commands and quotations
      against their sources, and follow every link within the repository. Then sentences: cut
      repetition, filler and praise, explain or remove jargon, and keep terms consistent. Last,
      mechanics: spelling, heading levels, link text, alternative text for images, and the house
      style. Run the project's prose or link checker if it has one.

      Add no claim of your own without a source, and leave no editorial notes in the text. Do not
      change what is already good.

      In your final message give the changes of substance, the facts that you checked, and the open
      queries for the person who approves it.

  - id: rai-check
    type: check
    label: Safety check
    gate_kind: rai
    branches: [review, revise, safety-failed, no-changes]

  - id: human-review
    type: check
    label: Human review
    gate_kind: human-review
    branches: [approved, request-changes, declined]

  - id: publish
    type: prompt
    label: Ready to publish
    role: agent
    prompt: |
      A person has approved the text. Check that it is ready to be published from this repository.
      Do not reword it, and do not post, push or deploy anything.

      See how comparable pieces reach their readers, and confirm that this one has the same:
      location and file name, front matter, and an entry in the index or navigation. Build the site
      or documents if that works offline. Add only what publication requires and is missing, because
      any change to a file goes back to the person for approval. If nothing is missing, change
      nothing.

      In your final message say where the piece will appear, what you checked or added, and any step
      that a person must still take. Do not describe it as published.

  - id: done
    type: terminal
    label: Done
    outcome: success

  - id: terminal-safety-failed
    type: terminal
    label: Safety failed
    outcome: failed

  - id: terminal-declined
    type: terminal
    label: Declined
    outcome: declined

edges:
  - { from: research, to: draft }
  - { from: draft, to: edit }
  - { from: edit, to: rai-check }
  - { from: rai-check, to: human-review, when: review }
  - { from: rai-check, to: draft, when: revise }
  - { from: rai-check, to: terminal-safety-failed, when: safety-failed }
  - { from: rai-check, to: done, when: no-changes }
  - { from: human-review, to: publish, when: approved }
  - { from: human-review, to: draft, when: request-changes }
  - { from: human-review, to: terminal-declined, when: declined }
  - { from: publish, to: done }
