import { toaster } from "@decky/api";
import { PanelSection, PanelSectionRow, ToggleField } from "@decky/ui";
import React, { useEffect } from "react";
import { backend } from "./backend";
import { Button, Trouble } from "./parts";
import { SessionSection } from "./session";
import { act, followStatus, save, useModel } from "./store";
import { refreshRelease, UpdateSection } from "./update";

export function Panel() {
  useEffect(() => {
    void save();
    void refreshRelease();
    return followStatus();
  }, []);
  return (
    <>
      <SessionSection />
      <InputSection />
      <SettingsSection />
      <UpdateSection />
    </>
  );
}

function InputSection() {
  const release = async () => {
    await backend.releaseInput();
    toaster.toast({ title: "deckhand", body: "All input is released." });
  };
  return (
    <PanelSection title="Input">
      <Button
        onPress={() => act("input", release)}
        description="Lets go of held keys and buttons, and thaws a frozen game."
      >
        Release all input
      </Button>
      <Trouble problem={useModel().problems.input} />
    </PanelSection>
  );
}

function SettingsSection() {
  const { settings, sidebarWorks, problems } = useModel();
  return (
    <PanelSection title="Settings">
      <Trouble problem={problems.settings} />
      {problems.settings?.code === "bad_state" && (
        <Button onPress={() => save({}, backend.resetSettings)}>Reset settings</Button>
      )}
      <PanelSectionRow>
        <ToggleField
          label="Show in the sidebar"
          description={
            sidebarWorks ? "From the next time that this menu opens." : "Unavailable with this version of Decky."
          }
          bottomSeparator="none"
          disabled={!sidebarWorks}
          checked={sidebarWorks && settings?.sidebar_tab === true}
          onChange={(on) => save({ sidebar_tab: on })}
        />
      </PanelSectionRow>
    </PanelSection>
  );
}
